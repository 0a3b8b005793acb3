package controller

import (
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	backupv1 "example.com/backup-operator/api/v1"
)

func newCronJob(policy *backupv1.BackupPolicy) *batchv1.CronJob {
	settings := &corev1.ConfigMapEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: policy.Name}}
	job := &batchv1.CronJob{ObjectMeta: metav1.ObjectMeta{Name: policy.Name, Namespace: policy.Namespace}}
	job.Spec.Schedule = policy.Spec.Schedule
	job.Spec.JobTemplate.Spec.Template.Spec = corev1.PodSpec{
		RestartPolicy: corev1.RestartPolicyOnFailure,
		Containers:    []corev1.Container{{Name: "backup", Image: "backup:latest", EnvFrom: []corev1.EnvFromSource{{ConfigMapRef: settings}}}},
	}
	return job
}

// newSettings returns a ConfigMap that goes when its job does.
func newSettings(policy *backupv1.BackupPolicy, job *batchv1.CronJob) *corev1.ConfigMap {
	owner := metav1.NewControllerRef(job, batchv1.SchemeGroupVersion.WithKind("CronJob"))
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: job.Name, Namespace: job.Namespace, OwnerReferences: []metav1.OwnerReference{*owner}},
		Data:       map[string]string{"BUCKET": policy.Spec.Bucket},
	}
}

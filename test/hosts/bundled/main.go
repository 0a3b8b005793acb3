// Command bundled is a CLI built on kubebuilder with the plugin inside, the way that operator-sdk takes a plugin.
package main

import (
	"log"

	"sigs.k8s.io/kubebuilder/v4/pkg/cli"
	configv3 "sigs.k8s.io/kubebuilder/v4/pkg/config/v3"
	kbplugin "sigs.k8s.io/kubebuilder/v4/pkg/plugin"
	kustomize "sigs.k8s.io/kubebuilder/v4/pkg/plugins/common/kustomize/v2"
	golang "sigs.k8s.io/kubebuilder/v4/pkg/plugins/golang/v4"

	"github.com/ownerrbac/ownerrbac/plugin"
)

func main() {
	bundle, err := kbplugin.NewBundleWithOptions(
		kbplugin.WithName("go.example.com"),
		kbplugin.WithVersion(kbplugin.Version{Number: 1}),
		kbplugin.WithPlugins(kustomize.Plugin{}, golang.Plugin{}, plugin.Plugin{}),
	)
	if err != nil {
		log.Fatal(err)
	}
	host, err := cli.New(
		cli.WithCommandName("bundled"),
		cli.WithPlugins(bundle),
		cli.WithDefaultPlugins(configv3.Version, bundle),
		cli.WithDefaultProjectVersion(configv3.Version),
	)
	if err != nil {
		log.Fatal(err)
	}
	if err := host.Run(); err != nil {
		log.Fatal(err)
	}
}

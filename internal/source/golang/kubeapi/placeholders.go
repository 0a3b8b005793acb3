package kubeapi

import (
	"regexp"
	"strings"
)

var (
	// placeholder is a part that is filled in at run time, by a template, by formatting or from the environment.
	placeholder = regexp.MustCompile(`\x00|\{\{.*?\}\}|%[-+# 0-9.\[\]]*[a-zA-Z]|\$\{\w+\}`)
	// templateLine holds nothing but a template's actions.
	templateLine = regexp.MustCompile(`(?m)^[ \t]*(\{\{.*?\}\}[ \t]*)+\r?$`)
)

// UnknownText stands for a placeholder, and is a plain scalar wherever that stood.
const UnknownText = "UNKNOWN_AT_RUN_TIME"

// WithoutPlaceholders makes YAML of a manifest that is completed at run time.
func WithoutPlaceholders(text string) string {
	return placeholder.ReplaceAllString(templateLine.ReplaceAllString(strings.TrimPrefix(text, "\ufeff"), ""), UnknownText)
}

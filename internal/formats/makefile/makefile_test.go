package makefile_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ownerrbac/ownerrbac/internal/formats/makefile"
)

const sample = `NAME ?= op # The default.
NAME = other
FLAGS += -v
OUT := "dist/$(NAME)"
LOOP = $(LOOP) $(LOOP)
define pack
fake: rule
	tar $(FLAGS) $(1)$(2)
endef
ship: IMG = a:b
ship push: build \
  test ## Ship: now.
ifdef A
	$(call pack)
endif
# A comment.
	echo a\\
	echo b
inline: ; true`

func TestParse(t *testing.T) {
	t.Parallel()
	want := []string{"11 [ship push] [build test]", "14 $(call pack)", `17 echo a\\`, "18 echo b", "19 [inline] []", "19 true"}
	for _, text := range []string{sample, sample + "\n", "\uFEFF" + sample, strings.ReplaceAll(sample, "\n", "\r\n")} {
		var got []string
		for _, rule := range makefile.Parse("Makefile", text).Rules {
			got = append(got, fmt.Sprint(rule.Header.Number, rule.Targets, rule.Prerequisites))
			for _, line := range rule.Recipe {
				got = append(got, fmt.Sprint(line.Number, " ", strings.TrimLeft(line.Text, " \t")))
			}
			if text[rule.AfterColon-1] != ':' {
				t.Errorf("%v: no colon before offset %d", rule.Targets, rule.AfterColon)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q for %q", got, text)
		}
	}
}

func variables() makefile.Variables {
	known := makefile.Variables{}
	known.Add(makefile.Parse("Makefile", sample).Assignments...)
	return known
}

func TestExpand(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"$(OUT) ${NAME} $$NAME $@":          `"dist/op" op $NAME all`,
		"$(FLAGS) $(IMG) $(LOOP)":           "-v … … …",
		"$(shell ls $(OUT))/a $(NAME)":      "…/a op",
		"$(call pack,$(call absent,a,b))":   "fake: rule\n\ttar -v … a b",
		"$(foreach d,a $(NAME),cp $(d) x;)": "cp a x; cp op x;",
	} {
		if got := variables().Expand(text, "all"); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestExpandEndsVariablesThatDouble(t *testing.T) {
	t.Parallel()
	doubling := makefile.Variables{}
	for i := range 64 {
		doubling[fmt.Sprint("V", i)] = fmt.Sprintf("$(V%d) $(V%[1]d)", i+1)
	}
	if got := doubling.Expand("$(V0)", ""); len(got) > 1<<20 {
		t.Errorf("grew to %d bytes", len(got))
	}
}

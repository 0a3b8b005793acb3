package model

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Word is a command-line argument or the value of an environment variable.
type Word struct {
	// Text is the value, or its known prefix if Incomplete is set.
	Text       string
	Incomplete bool
	// IsName is set if an incomplete value is known to be neither empty nor a flag, such as a field of the downward API.
	IsName bool
}

// Invocation is how a container starts a program. The zero value stands for the program's defaults, with any subcommand.
type Invocation struct {
	// Arguments follow the executable: the rest of the container's command, then its args.
	// One incomplete word with no text stands for any number of unknown arguments.
	Arguments []Word
	// EntrypointKnown is set if the container's command or the image's entrypoint was read.
	// Otherwise the image may supply a subcommand where Arguments have none.
	EntrypointKnown bool
	Environment     map[string]Word
	// EnvironmentIncomplete is set if there may be further variables, as with an envFrom whose source is not in the install.
	EnvironmentIncomplete bool
}

var variableReference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// ExpandWord replaces each $(NAME) in text with the variable's value, as the kubelet does in command, args and env.
func (i Invocation) ExpandWord(text string) Word {
	var expanded strings.Builder
	offset := 0
	for _, span := range variableReference.FindAllStringIndex(text, -1) {
		expanded.WriteString(text[offset:span[0]])
		offset = span[1]
		reference := text[span[0]:span[1]]
		value, isDefined := i.Environment[strings.Trim(reference, "$()")]
		switch {
		case reference == "$$":
			value = Word{Text: "$"}
		case !isDefined && i.EnvironmentIncomplete:
			value = Word{Incomplete: true}
		case !isDefined:
			value = Word{Text: reference}
		}
		expanded.WriteString(value.Text)
		if value.Incomplete {
			return Word{Text: expanded.String(), Incomplete: true, IsName: value.IsName && span[0] == 0}
		}
	}
	return Word{Text: expanded.String() + text[offset:]}
}

// candidate is one value that a setting may have.
type candidate struct {
	Word
	isSet bool
}

var unknownCandidate = candidate{Incomplete: true, isSet: true}

func (w Word) isFlag() bool { return strings.HasPrefix(w.Text, "-") && (w.Text != "-" || w.Incomplete) }

// mayTakeValue reports whether w is a flag whose value may be the next argument.
func (w Word) mayTakeValue() bool { return w.isFlag() && !strings.Contains(w.Text, "=") }

// mayBeAnyFlag reports whether w may be a flag whose name is not known.
func (w Word) mayBeAnyFlag() bool {
	return w.Incomplete && (w.Text == "" && !w.IsName || w.mayTakeValue())
}

// listCandidates returns the values that setting may have. There is at least one.
func (i Invocation) listCandidates(setting Setting) []candidate {
	switch setting.Source {
	case FlagSource:
		return i.listFlagValues(setting)
	case FeatureGateSource:
		return i.listGateValues(setting)
	case SubcommandSource:
		return i.listPositionalValues(setting)
	default:
		if value, isSet := i.Environment[setting.Name]; isSet || !i.EnvironmentIncomplete {
			return []candidate{{value, isSet}}
		}
		return []candidate{{}, unknownCandidate}
	}
}

func getDefaultValue(setting Setting) candidate {
	return candidate{Text: setting.Default, Incomplete: setting.DefaultUnknown}
}

func (i Invocation) listFlagValues(flag Setting) []candidate {
	values := []candidate{getDefaultValue(flag)}
	// earlier holds the values at each argument where parsing may have ended.
	var earlier []candidate
	flagSeen, valueExpected := false, false
	for index := 0; index < len(i.Arguments); index++ {
		word := i.Arguments[index]
		value, hasValue, matches := matchFlag(flag, word)
		switch {
		case word.mayBeAnyFlag():
			values = append(values, unknownCandidate)
		case word.Text == "--" && flag.Syntax == POSIXSyntax:
			return values
		case matches:
			if !hasValue {
				index++
				value = unknownCandidate.Word
				if index < len(i.Arguments) {
					value = i.Arguments[index]
				}
			}
			values = assignFlagValue(flag, values, value)
		case flag.Syntax == GoSyntax && (word.Text == "--" || flagSeen && !word.isFlag() && !valueExpected):
			earlier = append(earlier, values...)
		}
		flagSeen, valueExpected = flagSeen || word.isFlag(), !matches && word.mayTakeValue()
	}
	return append(values, earlier...)
}

// assignFlagValue returns the possible values of flag after one more occurrence.
func assignFlagValue(flag Setting, previous []candidate, value Word) []candidate {
	if flag.Type != ListFlag {
		return []candidate{{value, true}}
	}
	var values []candidate
	for _, list := range previous {
		joined := value
		if list.isSet {
			elements := append(splitList(list.Word), value.Text)
			joined = Word{Text: strings.Join(elements, ","), Incomplete: value.Incomplete || list.Incomplete}
			if list.Incomplete && !value.Incomplete {
				joined.Text += ","
			}
		}
		values = append(values, candidate{joined, true})
	}
	return values
}

// matchFlag reports whether word is an occurrence of flag, and returns the value unless that is the next argument.
func matchFlag(flag Setting, word Word) (value Word, hasValue, matches bool) {
	if !word.isFlag() {
		return Word{}, false, false
	}
	name, text, hasValue := strings.Cut(word.Text[1:], "=")
	name, isLong := strings.CutPrefix(name, "-")
	// Kubernetes' programs normalize underscores to dashes. Any other program rejects the spelling that it does not define.
	normalize := func(name string) string { return strings.ReplaceAll(name, "_", "-") }
	switch {
	case (isLong || flag.Syntax == GoSyntax) && normalize(name) == normalize(flag.Name):
	case isLong && flag.Syntax == POSIXSyntax && flag.Type == BooleanFlag && name == "no-"+flag.Name:
		// kingpin defines this form. In pflag it would be another flag.
		return unknownCandidate.Word, true, true
	case isLong || flag.Shorthand == "" || !strings.Contains(name, flag.Shorthand):
		return Word{}, false, false
	case name == flag.Shorthand:
	case !strings.HasPrefix(name, flag.Shorthand):
		// The letter is either a shorthand in a group or a part of another shorthand's value.
		return unknownCandidate.Word, true, true
	case flag.Type == BooleanFlag:
		hasValue = false
	default:
		text, hasValue = word.Text[1+len(flag.Shorthand):], true
	}
	if !hasValue && flag.Type == BooleanFlag {
		return Word{Text: "true"}, true, true
	}
	return Word{Text: text, Incomplete: word.Incomplete}, hasValue, true
}

// listGateValues reads Name=true of k8s.io/component-base, and +name or -name of OpenTelemetry, in --feature-gates.
// A gate that any other argument or variable mentions is unknown, since the program may read its gates there.
func (i Invocation) listGateValues(gate Setting) []candidate {
	var values []candidate
	for _, list := range i.listFlagValues(Setting{Name: "feature-gates", Type: ListFlag}) {
		value := getDefaultValue(gate)
		for _, entry := range splitList(list.Word) {
			name, text, hasValue := strings.Cut(entry, "=")
			if !hasValue {
				name, text = strings.TrimLeft(entry, "+-"), strconv.FormatBool(!strings.HasPrefix(entry, "-"))
			}
			switch name = strings.TrimSpace(name); {
			case name == gate.Name:
				value = candidate{Text: strings.TrimSpace(text), isSet: true}
			case (name == "AllAlpha" || name == "AllBeta") && !value.isSet && text != gate.Default:
				value = unknownCandidate
			}
		}
		mentionsGate := func(word Word) bool { return strings.Contains(word.Text, gate.Name) }
		words := slices.AppendSeq(slices.Clone(i.Arguments), maps.Values(i.Environment))
		if list.Incomplete || !value.isSet && slices.ContainsFunc(words, mentionsGate) {
			value = unknownCandidate
		}
		values = append(values, value)
	}
	return values
}

// listPositionalValues returns the arguments that may be at setting.Index.
// A word after a flag without "=" is positional if that flag is boolean, which is not known here.
func (i Invocation) listPositionalValues(setting Setting) []candidate {
	var values []candidate
	minCount, maxCount := 0, 0
	for index, word := range i.Arguments {
		isRaw := setting.Syntax == RawSyntax || setting.Syntax == GoSyntax && minCount > 0
		if word.isFlag() && !isRaw {
			continue
		}
		if word.mayBeAnyFlag() && !word.isFlag() && (minCount <= setting.Index || setting.Index == AnyIndex) {
			return []candidate{{}, unknownCandidate}
		}
		if setting.Index == AnyIndex || minCount <= setting.Index && setting.Index <= maxCount {
			values = append(values, candidate{word, true})
		}
		maxCount++
		if isRaw || index == 0 || !i.Arguments[index-1].mayTakeValue() {
			minCount++
		}
	}
	if minCount <= max(setting.Index, 0) {
		values = append(values, candidate{})
	}
	if startsWithWord := len(i.Arguments) > 0 && !i.Arguments[0].isFlag(); !i.EntrypointKnown && !startsWithWord {
		values = append(values, unknownCandidate)
	}
	return values
}

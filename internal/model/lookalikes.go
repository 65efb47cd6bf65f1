package model

import (
	"fmt"
	"strings"

	"github.com/margin/margin/internal/fold"
	"github.com/margin/margin/online"
)

// yesAndNo lists the ways to write two opposite classes, by their keys. Those of
// one way may meet in a model, as -1, 0 and 1 do.
var yesAndNo = map[string]struct {
	way string
	yes bool
}{
	"-1": {"number", false}, "0": {"number", false}, "1": {"number", true},
	"false": {"boolean", false}, "true": {"boolean", true},
	"no": {"word", false}, "yes": {"word", true},
}

// bareKey is a label's key, folded, and without what a file's writer may have put around it:
// zeros that pad a number, a full stop, quotes, or Python's b'…'.
func bareKey(label online.Label) string {
	text := fold.String(label.Key())
	if strings.HasPrefix(text, "b'") && strings.HasSuffix(text, "'") {
		text = text[1:]
	}
	if bare := strings.Trim(strings.TrimRight(text, ".;"), `'"`); bare != "" {
		return online.ParseLabel(bare).Unpadded()
	}
	return text
}

// lookalikes finds the class that a new label most likely means.
type lookalikes map[string]online.Label // by bareKey

func (t lookalikes) add(class online.Label) { t[bareKey(class)] = class }

// fault says why label should not become a class, or is empty. Field names the labels' field.
func (t lookalikes) fault(label online.Label, field string) string {
	meant, found := t[bareKey(label)]
	if fresh, ok := yesAndNo[label.Key()]; ok && !found && len(t) == 2 {
		opposites := 0
		for key, class := range t {
			switch old, ok := yesAndNo[key]; {
			case !ok || old.way == fresh.way:
			case old.yes == fresh.yes:
				meant = class
			default:
				opposites++
			}
		}
		found = opposites == 1 && meant != online.Label{}
	}
	if !found {
		return ""
	}
	return fmt.Sprintf(`the label %q and the class %q look like one class that is written in two ways; write them alike, `+
		`or keep them apart as codes with fields.%q = "category" in the model's spec`, label, meant, field)
}

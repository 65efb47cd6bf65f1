package wire

import "testing"

// Whatever a set's body holds, the spec that comes of it has keys that give it back.
func FuzzKeys(f *testing.F) {
	for _, body := range []string{`{"decide":{"class":1,"rate":0.1}}`, `{"fields.a.b":"text","Window":0}`, `{"remember":{},"svm":null}`, `{"remember":null,"remember.for":"1h"}`} {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		change, err := ParseKeys(body)
		if err != nil {
			return
		}
		spec, err := Spec{Label: "y", Remember: &Remember{Count: 5}}.Keys().With(change).Spec()
		if err != nil {
			return
		}
		again, err := spec.Keys().Spec()
		if differing := again.Keys().Differing(spec.Keys()); err != nil || len(differing) > 0 {
			t.Errorf("%s: %v, and these differ: %v", body, err, differing)
		}
	})
}

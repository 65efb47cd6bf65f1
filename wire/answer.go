package wire

import (
	"encoding/json"
	"strconv"

	"github.com/go-faster/jx"

	"github.com/margin/margin/wire/plain"
)

// An Answer is a model's answer for one point.
type Answer struct {
	// ID echoes the point's id, if it had one.
	ID json.RawMessage `json:"id,omitempty"`
	// Label, Score and Probability are not given by a model of the preset novelty.
	Label plain.Label `json:"label"`
	// Score is w·x + b for a linear learner; with more than two classes, that of the answered class.
	Score float64 `json:"score"`
	// Probability is the calibrated chance that Label is right. It is never 0
	// but from the exact SVM, which gives none.
	Probability float64 `json:"probability,omitzero"`
	// OneClass warns that the model has seen no other class to answer with.
	OneClass bool `json:"one_class,omitempty"`
	// Risk is the probability of the class that the spec watches for, if it does.
	Risk *float64 `json:"risk,omitempty"`
	// Unsure says that Probability is below the spec's decide.unsure.
	Unsure bool `json:"unsure,omitempty"`
	// Novelty, if the spec asks for it, is the share of learned points that were less unusual.
	Novelty *float64 `json:"novelty,omitempty"`
	// Probabilities and Features are given only on request.
	Probabilities map[string]float64 `json:"probabilities,omitempty"`
	Features      []Reason           `json:"features,omitempty"`
	// Unusual, on request, lists what makes the point novel. The preset novelty has that in Features.
	Unusual []Reason `json:"unusual,omitempty"`
	// Subject is that of the source's event that is answered. A fleet also gives its Key and Model.
	Subject string `json:"subject,omitempty"`
	Key     string `json:"key,omitempty"`
	Model   string `json:"model,omitempty"`
	// Learner and Seen say who answered, and after how many points. Among
	// several results they are given once, beside the list.
	Learner plain.Learner `json:"learner,omitempty"`
	Seen    int64         `json:"seen,omitempty"`
	// Stale, which is given with them, says that the replica that answered is cut off
	// from its stream, so others may have learned more.
	Stale bool `json:"stale,omitempty"`
}

// A Reason is a feature that weighed on an answer.
type Reason struct {
	Name   string  `json:"name"`
	Value  float64 `json:"value"`
	Weight float64 `json:"weight"`
	Effect float64 `json:"effect"`
}

// AppendJSON appends the answer as JSON. An answer is encoded for every point
// classified, which is why this does not go through reflection.
func (a *Answer) AppendJSON(dst []byte) []byte {
	w := jx.Writer{Buf: dst}
	if len(a.ID) > 0 {
		w.RawStr(`,"id":`)
		w.Raw(a.ID)
	}
	if a.Label.String() != "" {
		w.Buf = a.Label.AppendJSON(append(w.Buf, `,"label":`...))
		writeNumber(&w, `,"score":`, &a.Score)
	}
	if a.Probability != 0 {
		writeNumber(&w, `,"probability":`, &a.Probability)
	}
	if a.OneClass {
		w.RawStr(`,"one_class":true`)
	}
	if writeNumber(&w, `,"risk":`, a.Risk); a.Unsure {
		w.RawStr(`,"unsure":true`)
	}
	writeNumber(&w, `,"novelty":`, a.Novelty)
	if a.Probabilities != nil {
		list, _ := json.Marshal(a.Probabilities) // every number in an answer is finite
		w.Buf = append(append(w.Buf, `,"probabilities":`...), list...)
	}
	writeReasons(&w, `,"features":`, a.Features)
	writeReasons(&w, `,"unusual":`, a.Unusual)
	writeText(&w, `,"subject":`, a.Subject)
	writeText(&w, `,"key":`, a.Key)
	writeText(&w, `,"model":`, a.Model)
	switch {
	case a.Learner != "" || a.Seen != 0:
		w.Buf = AppendAnswerer(w.Buf, a.Learner, a.Seen)
	case len(w.Buf) == len(dst):
		return append(dst, "{}"...)
	default:
		w.Buf = append(w.Buf, '}')
	}
	if w.Buf[len(dst)] = '{'; a.Stale { // in place of the first field's comma
		return MarkStale(w.Buf)
	}
	return w.Buf
}

// MarshalJSON implements [json.Marshaler].
func (a Answer) MarshalJSON() ([]byte, error) { return a.AppendJSON(nil), nil }

func writeNumber(w *jx.Writer, key string, number *float64) {
	if number != nil {
		w.RawStr(key)
		w.Float64(*number)
	}
}

func writeReasons(w *jx.Writer, key string, reasons []Reason) {
	if len(reasons) > 0 {
		list, _ := json.Marshal(reasons) // every number in an answer is finite
		w.Buf = append(append(w.Buf, key...), list...)
	}
}

func writeText(w *jx.Writer, key, text string) {
	if text != "" {
		w.RawStr(key)
		w.StrEscape(text)
	}
}

// AppendAnswerer ends a reply to a classify with who answered.
func AppendAnswerer(dst []byte, learner plain.Learner, seen int64) []byte {
	if learner != "" {
		dst = append(append(append(dst, `,"learner":"`...), learner...), '"')
	}
	return append(strconv.AppendInt(append(dst, `,"seen":`...), seen, 10), '}')
}

// MarkStale adds "stale" to a whole reply to a classify, in place.
func MarkStale(reply []byte) []byte { return append(reply[:len(reply)-1], `,"stale":true}`...) }

// ParseAnswers reads the reply to a classify of one point or of many. Each
// answer gets the fields that stand beside the list.
func ParseAnswers(data []byte) ([]Answer, error) {
	var top Answer
	var results []Answer
	var last labelCache
	many := false
	err := jx.DecodeBytes(data).ObjBytes(func(d *jx.Decoder, key []byte) error {
		if string(key) != "results" {
			return top.parseField(d, key, &last)
		}
		many, results = true, make([]Answer, 0, len(data)/64)
		return d.Arr(func(d *jx.Decoder) error {
			results = append(results, Answer{})
			return d.ObjBytes(func(d *jx.Decoder, key []byte) error {
				return results[len(results)-1].parseField(d, key, &last)
			})
		})
	})
	if err != nil {
		return nil, err
	}
	if !many {
		return []Answer{top}, nil
	}
	for i := range results {
		results[i].Learner, results[i].Seen, results[i].Stale = top.Learner, top.Seen, top.Stale
		results[i].Subject, results[i].Key, results[i].Model = top.Subject, top.Key, top.Model
	}
	return results, nil
}

// labelCache holds labels by their JSON, as a reply repeats a few many times.
type labelCache map[string]plain.Label

func (c *labelCache) parse(raw []byte) (plain.Label, error) {
	label, ok := (*c)[string(raw)]
	if ok {
		return label, nil
	}
	if *c == nil {
		*c = labelCache{}
	}
	err := label.UnmarshalJSON(raw)
	(*c)[string(raw)] = label
	return label, err
}

func (a *Answer) parseField(d *jx.Decoder, key []byte, labels *labelCache) error {
	raw, err := d.Raw()
	if err != nil {
		return err
	}
	switch string(key) {
	case "label":
		a.Label, err = labels.parse(raw)
	case "score":
		a.Score, err = strconv.ParseFloat(string(raw), 64)
	case "probability":
		a.Probability, err = strconv.ParseFloat(string(raw), 64)
	case "seen":
		a.Seen, err = strconv.ParseInt(string(raw), 10, 64)
	case "id":
		a.ID = json.RawMessage(raw)
	case "one_class":
		a.OneClass = string(raw) == "true"
	case "stale":
		a.Stale = string(raw) == "true"
	case "unsure":
		a.Unsure = string(raw) == "true"
	case "risk":
		a.Risk = new(float64)
		*a.Risk, err = strconv.ParseFloat(string(raw), 64)
	case "novelty":
		a.Novelty = new(float64)
		*a.Novelty, err = strconv.ParseFloat(string(raw), 64)
	case "subject":
		err = json.Unmarshal(raw, &a.Subject)
	case "key":
		err = json.Unmarshal(raw, &a.Key)
	case "model":
		err = json.Unmarshal(raw, &a.Model)
	case "learner":
		err = json.Unmarshal(raw, &a.Learner)
	case "probabilities":
		err = json.Unmarshal(raw, &a.Probabilities)
	case "unusual":
		err = json.Unmarshal(raw, &a.Unusual)
	case "features":
		err = json.Unmarshal(raw, &a.Features)
	}
	return err
}

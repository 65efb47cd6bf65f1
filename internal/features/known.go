package features

import (
	"slices"

	"github.com/margin/margin/point"
)

var columnKinds = [...]point.Kind{number: point.Number, category: point.Item, text: point.Text, ignored: point.Missing, timed: point.Item}

// asColumn describes a field to decoders.
func (f *field) asColumn() point.Column {
	if f.votes.Texts > 0 {
		return point.Column{Name: f.name, Kind: point.Text}
	}
	return point.Column{Name: f.name, Kind: columnKinds[f.kind]}
}

// publish brings s.known up to date. Decoders on other goroutines may hold the
// old one, so it is replaced and never changed, and only when it differs.
func (s *shape) publish() {
	if s.form == "" {
		return
	}
	for id := len(s.positions); id < s.width; id++ {
		s.positions = append(s.positions, s.at(id).asColumn())
	}
	next := point.Known{AfterLabel: s.afterLabel}
	if !s.sparse && s.width > 0 {
		next.Columns = s.positions
	}
	for _, name := range [...]string{"label", "class", "target"} {
		if f := s.find(name); f != nil && f.kind != ignored {
			next.Features = append(next.Features, name)
		}
	}
	old := s.known
	if old == nil || len(old.Columns) != len(next.Columns) || len(next.Columns) > 0 && &old.Columns[0] != &next.Columns[0] ||
		!slices.Equal(old.Features, next.Features) {
		s.known = new(next)
	}
}

func (s *shape) options(format point.Format, unlabelled bool, labelColumn string) point.Options {
	o := s.rules.decode
	o.Format, o.Unlabelled, o.LabelColumn, o.Known = format, unlabelled || o.Unlabelled, labelColumn, s.known
	if s.known != nil {
		o.Width = len(s.known.Columns)
	}
	return o
}

// isLabelName reports whether the batch shows a name to look for a model's labels under.
func isLabelName(batch *point.Batch) bool {
	// The y beside a JSON x is a label only there: elsewhere it is a feature.
	name := batch.LabelName
	return name != "" && (len(batch.Columns) > 0 || name != "y" && name != "Y")
}

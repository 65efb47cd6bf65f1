package load

import (
	"cmp"
	"context"
	"math/bits"
	"slices"
	"strings"

	"github.com/margin/margin/point"
)

// A shuffler puts points in the order of keys that depend only on their
// positions, so the result is the same however they were batched and however
// little memory there is. What does not fit is first dealt out by the keys' top bits.
type shuffler struct {
	out    *spool
	memory int64 // the most weight to sort at once

	position uint64
	// firstTexts holds each field's first text, in lower case, until another has come, and then "".
	firstTexts map[string]string
	blocks     []*block // reused by each sort
	ranks      []rank   // reused by each sort
}

const (
	maxDealBits = 6
	// maxLeaders bounds the fields for which points keep their place at the front.
	maxLeaders = 4096
)

func shuffle(ctx context.Context, in *spool, memory int64) (*spool, error) {
	s := shuffler{out: &spool{limit: in.limit}, memory: memory, firstTexts: map[string]string{}}
	if err := s.order(ctx, in, 0); err != nil {
		s.out.close()
		return nil, err
	}
	return s.out, nil
}

// giveKeys gives keys to the points of a block that is read for the first time.
func (s *shuffler) giveKeys(b *block) {
	for i := len(b.keys); i < len(b.batch.Points); i++ {
		s.position++
		key := mix(s.position)
		for _, f := range b.batch.Points[i].Fields {
			if f.Kind == point.Text && s.leads(f) {
				key = s.position
			}
		}
		b.keys = append(b.keys, key)
	}
}

// leads reports whether a text is one of the first two different ones of its field.
// Their points stay at the front, since a field that starts with enough numbers
// refuses text, and one that has had two texts takes any.
func (s *shuffler) leads(f point.Field) bool {
	first, met := s.firstTexts[f.Name]
	switch {
	case met && first == "", !met && len(s.firstTexts) >= maxLeaders, point.IsPlaceholder(f.Text):
		return false
	case !met:
		s.firstTexts[strings.Clone(f.Name)] = strings.Clone(point.Fold(f.Text))
	case first == point.Fold(f.Text):
		return false
	default:
		s.firstTexts[strings.Clone(f.Name)] = ""
	}
	return true
}

// mix is the output function of SplitMix64 (Steele, Lea and Flood, 2014).
func mix(n uint64) uint64 {
	n *= 0x9e3779b97f4a7c15
	n = (n ^ n>>30) * 0xbf58476d1ce4e5b9
	n = (n ^ n>>27) * 0x94d049bb133111eb
	return n ^ n>>31
}

// order adds to s.out the points of in, whose keys agree in their top used bits, and closes in.
func (s *shuffler) order(ctx context.Context, in *spool, used int) error {
	defer in.close()
	if in.weight <= s.memory || in.points == 1 || used+maxDealBits > 64 {
		return s.sort(ctx, in)
	}
	width := min(bits.Len64(uint64(2*in.weight/s.memory)), maxDealBits)
	buckets := make([]spool, 1<<width)
	for i := range buckets {
		buckets[i].limit = blockSize / 2
		defer buckets[i].close()
	}
	if err := s.deal(ctx, in, buckets, used, width); err != nil {
		return err
	}
	in.close()
	for i := range buckets {
		if err := buckets[i].freeBuffers(); err != nil {
			return err
		}
	}
	for i := range buckets {
		if err := s.order(ctx, &buckets[i], used+width); err != nil {
			return err
		}
	}
	return nil
}

func (s *shuffler) deal(ctx context.Context, in *spool, buckets []spool, used, width int) error {
	return in.each(ctx, nil, func(b *block) error {
		s.giveKeys(b)
		for i, key := range b.keys {
			if err := buckets[key<<used>>(64-width)].add(b.layout, b.keys[i:i+1], b.batch.Points[i:i+1]); err != nil {
				return err
			}
		}
		return nil
	})
}

// A rank is the key of a point, and where the point is held.
type rank struct {
	key          uint64
	block, point int32
}

func (s *shuffler) sort(ctx context.Context, in *spool) error {
	s.ranks = s.ranks[:0]
	blocks := int32(0)
	err := in.each(ctx, &s.blocks, func(b *block) error {
		s.giveKeys(b)
		for i, key := range b.keys {
			s.ranks = append(s.ranks, rank{key, blocks, int32(i)})
		}
		blocks++
		return nil
	})
	if err != nil {
		return err
	}
	slices.SortFunc(s.ranks, func(a, b rank) int { return cmp.Compare(a.key, b.key) })
	for _, c := range s.ranks {
		b := s.blocks[c.block]
		if err := s.out.add(b.layout, nil, b.batch.Points[c.point:c.point+1]); err != nil {
			return err
		}
	}
	// Places that once held long points would keep their memory for good.
	s.blocks = slices.DeleteFunc(s.blocks, func(b *block) bool { return cap(b.data) > 8*blockSize })
	return nil
}

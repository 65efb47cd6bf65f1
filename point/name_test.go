package point

import "testing"

func TestNamesInTheOptionsMatchInAnyUnicodeForm(t *testing.T) {
	options := Options{Label: "catégorie", Ignore: []string{"ΟΔΟΣ", "durée"}}
	for _, data := range []string{
		"cate\u0301gorie,οδος,dure\u0301e,n\nyes,1,2,3",
		"{\"catégorie\u00AD\":\"yes\",\"οδος\":1,\"dure\u0301e\":{\"a\":2},\"n\":3}",
	} {
		var b Batch
		if err := b.Decode([]byte(data), options); err != nil {
			t.Fatal(err)
		}
		if p := b.Points[0]; p.Label != "yes" || len(p.Values)+len(p.Fields) != 1 {
			t.Errorf("%+q gives %+v", data, p)
		}
	}
}

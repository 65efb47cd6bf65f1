package point_test

import (
	"testing"

	"github.com/margin/margin/point"
)

func TestTheOptionsNameTheIDsField(t *testing.T) {
	run(t, point.Options{ID: "order.ref"}, []example{
		{`{"order":{"ref":"o7","total":3},"label":1}`, `order.total=3(3) > 1 #"o7"`},
		{`{"x":{"Order":{"Ref":7}},"label":1}`, `> 1 #7`},
		{`{"id":"e1","order.ref":"o7","label":1} {"order":{"ref":"o8"},"id":"e2","label":1}`, `> 1 #"o7" | > 1 #"o8"`},
		{`{"id":"o7","label":1} {"id":"o8","order":{"ref":null},"label":1}`, `> 1 #"o7" | > 1 #"o8"`},
		{`{"order":{"ref":[1]},"label":1}`, `! order.ref`},
		{"order.ref,a,id,label\no7,1,e1,x\n,2,e2,y\n", `a: 1 > x #"o7" | 2 > y #"e2"`},
		{"id,a,label,order.ref\ne1,1,x,007\ne2,2,y,\n", `a: 1 > x #"007" | 2 > y #"e2"`},
		{"a,kind,order.ref\n1,x,o7\n", `a: 1 > x #"o7"`},
		{"@relation r\n@attribute order.ref string\n@attribute a numeric\n@attribute c {x,y}\n@data\no7,1,x\n", `a: 1 > x #"o7"`},
	})
	run(t, point.Options{ID: "x1"}, []example{{"7,1,2,0\n8,3,4,1\n", `1 2 > 0 #7 | 3 4 > 1 #8`}})
	run(t, point.Options{ID: "ref", Listed: func(name string) bool { return name == "id" }}, []example{
		{`{"id":3,"ref":"o7","label":1}`, `id=3(3) > 1 #"o7"`},
	})
}

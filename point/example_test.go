package point_test

import (
	"fmt"

	"github.com/margin/margin/point"
)

func ExampleBatch_Decode() {
	var b point.Batch
	if err := b.Decode([]byte("x1;x2;label\n-3,5;3;1\n"), point.Options{}); err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(b.Columns, b.Points[0].Values, b.Points[0].Label)
	fmt.Println(b.Decode([]byte(`{"a":Infinity,"label":1}`), point.Options{}))
	// Output:
	// [x1 x2] [-3.5 3] 1
	// line 1: field "a" is infinite; give a finite number, or leave the value out
}

func ExampleBatch_AppendFrame() {
	sent := point.Batch{Points: []point.Point{
		point.Record(point.NumberField("price", 9.5), point.TextField("subject", "win now")).Labelled("spam").WithID("m1"),
	}}
	var received point.Batch
	if err := received.Decode(sent.AppendFrame(nil), point.Options{Format: point.Binary}); err != nil {
		fmt.Println(err)
		return
	}
	p := received.Points[0]
	fmt.Println(p.IDText(), p.Fields[0].Number, p.Fields[1].Text, p.Label)
	// Output: m1 9.5 win now spam
}

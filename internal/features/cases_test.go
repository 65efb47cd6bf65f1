package features

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/margin/margin/wire"
)

// A scenario learns some messages, then learns or classifies one more.
type scenario struct {
	name        string
	spec        wire.Spec
	after       []string
	learn, read string
	// want describes the last point. After "error: " the start is enough.
	want string
	// whole is set where only all of the message shows the fault, and a Checker goes point by point.
	whole bool
}

func runScenarios(t *testing.T, scenarios []scenario) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			for _, restart := range []bool{false, true} {
				r := newRig(t, s.spec)
				r.learn(s.after...)
				if restart {
					r.restart()
				}
				s.check(t, r)
			}
		})
	}
}

func (s scenario) check(t *testing.T, r *rig) {
	before := saved(r.Binder)
	var last string
	var err error
	if s.learn == "" {
		last, err = r.read(s.read)
	} else {
		remote := checkRemotely(r, s.learn)
		var bound []string
		if bound, err = r.bind(r.decode(s.learn, false)); err == nil {
			last = bound[len(bound)-1]
		}
		if (remote == nil) != (err == nil) && !s.whole {
			t.Errorf("the Checker said %v, and the Binder %v", remote, err)
		}
	}
	got := outcome(t, last, err)
	if got != s.want && (err == nil || !strings.HasPrefix(s.want, "error: ") || !strings.HasPrefix(got, s.want)) {
		t.Errorf("\n got %s\nwant %s", got, s.want)
	}
	if (err != nil || s.learn == "") && saved(r.Binder) != before {
		t.Error("the state changed")
	}
}

// remoteChecker returns a Checker made as a client makes one, from JSON.
func remoteChecker(r *rig) *Checker {
	var schema wire.Schema
	data, err := json.Marshal(r.Schema())
	if err != nil || json.Unmarshal(data, &schema) != nil {
		r.tb.Fatalf("the schema does not survive JSON: %s, %v", data, err)
	}
	return NewChecker(r.spec, schema)
}

func checkRemotely(r *rig, message string) error {
	checker, batch := remoteChecker(r), r.decode(message, false)
	for i := range batch.Points {
		if err := checker.Check(batch, i); err != nil {
			return err
		}
	}
	return nil
}

func TestMixedForms(t *testing.T) {
	vectors := []string{`{"x":[-3,3],"label":1}`}
	header := []string{"Width,Height,label\n-3,3,1"}
	libsvm := []string{"1 1:-3 2:3"}
	sparse := []string{"1 1:2 5000:3"}
	sorted := []string{`{"a":-3,"b":3,"label":1}`}
	unsorted := []string{`{"b":3,"a":-3,"label":1}`}
	mixed := []string{"size,colour,age,label\n1.5,Red,7,1"}
	runScenarios(t, []scenario{
		{name: "wide vector", after: vectors, learn: `{"x":[1,2,3],"label":1}`, want: "error: line 1: the point has 3 values, but the model takes 2"},
		{name: "narrow vector", after: vectors, read: `[1]`, want: "error: line 1: the point has 1 value, but the model takes 2"},
		{name: "widths within a message", learn: "{\"x\":[1,2],\"y\":1}\n{\"x\":[1],\"y\":1}", want: "error: line 2: the point has 1 value, but the model takes 2"},
		{name: "numbers in quotes", after: vectors, learn: `{"x":["1.5","2"],"label":1}`, want: "x1:1.5 x2:2"},
		{name: "vectors, by name", after: vectors, read: `{"X2":4,"x1":2}`, want: "x1:2 x2:4"},
		{name: "vectors, other names", after: vectors, learn: `{"a":4,"b":2,"label":1}`, want: `error: line 1: field "a" is not a feature of the model, which knows its features by position`},
		{name: "vectors, one more field", after: vectors, learn: `{"x":[1,2],"note":"hi","label":1}`, want: "x1:1 x2:2 | note=hi"},
		{name: "vectors, classify under a header", after: vectors, read: "a,b\n1,2", want: "x1:1 x2:2"},
		{name: "vectors take a header's names", after: slices.Concat(vectors, header), read: "height,width\n1,2", want: "width:2 height:1"},
		{name: "y beside x is no label column", after: []string{`{"x":[-3,3],"y":1}`}, read: "x,y\n1,2", want: "x1:1 x2:2"},
		{name: "and keep their own", after: slices.Concat(vectors, header), learn: `{"x1":5,"x2":6,"label":1}`, want: "width:5 height:6"},
		{name: "but not a second header's", after: slices.Concat(vectors, header), learn: "p,q,label\n1,2,1", want: `error: line 2: field "p" is not a feature`},
		{name: "vectors, wider header", after: vectors, learn: "a,b,c,label\n1,2,3,1", want: "error: line 2: the point has 3 values, but the model takes 2"},
		{name: "vectors, header from x0", after: vectors, read: "x0,x1\n1,2", want: "error: line 2: the header numbers its features from 0"},
		{name: "vectors, LIBSVM", after: vectors, learn: "1 2:5", want: "x1:0 x2:5"},
		{name: "vectors, LIBSVM from 0", after: vectors, learn: "1 0:1 1:5", want: "error: line 1: the point numbers its features from 0"},

		{name: "header, vector", after: header, read: `[1,2]`, want: "width:1 height:2"},
		{name: "header, wide vector", after: header, read: `[1,2,3]`, want: `error: line 1: the point has 3 values, but the model takes 2 ("Width", "Height")`},
		{name: "header, another order", after: header, read: "HEIGHT,label,width\n1,0,2", want: "width:2 height:1"},
		{name: "header, a column fewer and one more", after: header, read: "height,depth\n1,2", want: `error: line 2: the model's column "Width" is absent, and column "depth" is unknown`},
		{name: "header, a column fewer", after: header, read: "height\n1", want: "width:NaN height:1"},
		{name: "header, an empty column and one more", after: header, read: "height,depth,width\n1,2,", want: "width:NaN height:1"},
		{name: "header, a record with another field", after: header, read: `{"height":1,"depth":2}`, want: "width:NaN height:1"},
		{name: "header, a record with a renamed field", after: header, learn: `{"height":1,"width_cm":2,"label":1}`, want: `error: line 1: the model's field "Width" is absent`},
		{name: "header, another header", after: header, learn: "a,b,label\n1,2,1", want: `error: line 2: field "a" is not a feature of the model, nor is any other field of the point; the model has "Width", "Height"`},
		{name: "header, no label", after: header, learn: "width,height\n1,2", want: `error: line 2: field "Height" was taken as the label`},
		{name: "header, LIBSVM", after: header, learn: "1 2:5", want: "width:0 height:5"},
		{name: "header, positions by name", after: header, learn: `{"x1":1,"x2":2,"label":1}`, want: `error: line 1: field "x1" is not a feature`},
		{name: "header, unknown record", after: header, read: `{"a":1,"b":2}`, want: `error: line 1: field "a" is not a feature`},
		{name: "header with text, vector", after: mixed, read: `[2,"red",3]`, want: "size:2 age:3 | colour=red"},
		{name: "header with text, bare row", after: mixed, learn: "2,blue,3,1", want: "size:2 age:3 | colour=blue"},
		{name: "header x2,x1: an index is its name", after: []string{"x2,x1,label\n5,6,1"}, read: "0 1:7", want: "x2:0 x1:7"},
		{name: "header x2,x1: a vector is its order", after: []string{"x2,x1,label\n5,6,1"}, read: "[7,8]", want: "x2:7 x1:8"},
		{name: "header from x0, LIBSVM", after: []string{"x0,x1,label\n5,6,1"}, read: "0 0:7", want: "x0:7 x1:0"},

		{name: "records, vector", after: sorted, read: `[1,2]`, want: "a:1 b:2"},
		{name: "records in no order, vector", after: unsorted, read: `[1,2]`, want: "error: line 1: a bare vector needs an order of features"},
		{name: "records in no order, LIBSVM", after: unsorted, learn: `1 1:2`, want: "error: line 1: a LIBSVM index needs an order of features"},
		{name: "records x2,x1, vector", after: []string{`{"x2":3,"x1":5,"label":1}`}, read: `[1,2]`, want: "x1:1 x2:2"},
		{name: "records, header", after: unsorted, learn: "B,A,label\n1,2,1", want: "a:2 b:1"},
		{name: "records come and go", after: sorted, learn: `{"c":5,"label":1}`, want: "a:NaN b:NaN c:5"},

		{name: "LIBSVM, vector", after: libsvm, read: `[1,2]`, want: "x1:1 x2:2"},
		{name: "LIBSVM, wide classify", after: libsvm, read: `[1,2,3]`, want: "error: line 1: the point has 3 values, but the model takes 2"},
		{name: "LIBSVM, last column was zero", after: libsvm, learn: `{"x":[1,2,3],"label":1}`, want: "x1:1 x2:2 x3:3"},
		{name: "LIBSVM, narrow vector", after: libsvm, learn: `{"x":[1],"label":1}`, want: "error: line 1: the point has 1 value, but the model takes 2"},
		{name: "LIBSVM, higher index", after: libsvm, read: "1 2:1 3:7 90000:1", want: "x1:0 x2:1"},
		{name: "LIBSVM, no features", after: libsvm, learn: "1 1:1\n-1", want: "x1:0 x2:0"},
		{name: "LIBSVM from 0", after: []string{"1 0:-3 1:3"}, learn: "-1 1:4", want: "x0:0 x1:4"},
		{name: "LIBSVM from 0, vector", after: []string{"1 0:-3 1:3"}, read: "[1,2]", want: "x0:1 x1:2"},
		{name: "LIBSVM with a late 0, vector", after: []string{"1 1:3", "1 0:2"}, read: "[1,2]", want: "x1:2 x0:1"},
		{name: "sparse", after: sparse, learn: "1 3:4 7:0 2147483647:2", want: "x1:0 | x2147483647:2 x3:4"},
		{name: "sparse, by name", after: sparse, learn: `{"X5000":7,"label":1}`, want: "x1:NaN | x5000:7"},
		{name: "sparse, by name and back", after: append(sparse, `{"X5000":7,"label":1}`), read: "0 5000:2", want: "x1:0 | x5000:2"},
	})
}

func TestFields(t *testing.T) {
	ab := `{"a":1.5,"b":2,"label":1}`
	onlyA := `{"a":1.5,"label":1}`
	runScenarios(t, []scenario{
		{name: "order and case", after: []string{ab}, learn: `{"B":2," a":1,"label":1}`, want: "a:1 b:2"},
		{name: "case beyond ASCII", after: []string{`{"Größe":2,"label":1}`}, read: `{"GRÖßE":3}`, want: "größe:3"},
		{name: "new in a classify", after: []string{ab}, read: `{"a":1,"b":2,"c":3,"d":"word"}`, want: "a:1 b:2"},
		{name: "NaN", after: []string{ab}, learn: `{"a":NaN,"b":2,"label":1}`, want: "a:NaN b:2"},
		{name: "nested", learn: `{"emb":[0.3,-0.2],"geo":{"lat":1},"ok":true,"tags":["a","B c"],"label":1}`, want: "emb.0:0.3 emb.1:-0.2 geo.lat:1 ok:1 | tags=a tags=b c"},
		{name: "numbered in order", learn: `{"f10":1,"f2":2,"f1":3,"label":1}`, want: "f1:3 f2:2 f10:1"},
		{name: "false", learn: `{"ok":false,"label":1}`, want: "ok:0"},
		{name: "twice", after: []string{ab}, learn: `{"a":1,"A":2,"label":1}`, want: `error: line 1: field "A" is given twice`},
		{name: "new, and twice", learn: `{"a":1,"A":2,"label":1}`, want: `error: line 1: field "A" is given twice`},

		{name: "text among numbers", learn: "amount,n,label\n" + strings.Repeat("1,2,1\n", 11) + "ERR,2,1", want: `error: line 13: field "amount" holds numbers, but found "ERR"`},
		{name: "text after numbers", after: []string{ab}, read: `{"a":"ERR"}`, want: `error: line 1: field "a" holds numbers`},
		{name: "list after numbers", after: []string{ab}, learn: `{"a":["x"],"label":1}`, want: `error: line 1: field "a" holds numbers`},
		{name: "missing, then numbers, then text", learn: "a,b,label\n,1,1\n" + strings.Repeat("2,1,1\n", 11) + "ERR,1,1", want: `error: line 14: field "a" holds numbers`},
		{name: "missing, then text", learn: "a,b,label\nNA,1,1\nred,2,1", want: "a:NaN b:2 | a=red"},
		{name: "number among text", after: []string{`{"t":"abc","label":1}`}, learn: `{"t":3.50,"label":1}`, want: "| t=3.5"},
		{name: "number among text, in a row", after: []string{`{"t":"abc","label":1}`}, learn: "t,label\n3.50,1", want: "| t=3.5"},
		{name: "items in a text field", after: []string{`{"t":"abc","label":1}`}, learn: `{"t":["New York","new york"],"label":1}`, want: "| t=new york"},
		{name: "wrong name for the text", after: []string{`{"text":"abc","label":1}`}, read: `{"message":"abc"}`, want: `error: line 1: field "message" is not a feature`},
		{name: "unknown words", after: []string{`{"text":"abc","label":1}`}, read: `{"text":"def"}`, want: ""},

		{name: "absent, most have it", after: []string{ab, ab, onlyA}, read: `{"a":1}`, want: "a:1 b:NaN"},
		{name: "absent, rare", after: []string{ab, onlyA, onlyA}, read: `{"a":1}`, want: "a:1 b:0"},
		{name: "absent, rare and late", after: []string{onlyA, onlyA, ab}, read: `{"a":1}`, want: "a:1 b:0"},
		{name: "null, rare", after: []string{ab, onlyA, onlyA}, read: `{"a":1,"b":null}`, want: "a:1 b:NaN"},
		{name: "absent, always 1", after: slices.Repeat([]string{`{"free":1,"label":1}`}, 5), learn: `{"hello":1,"label":0}`, want: "free:0 | hello"},
		{name: "counts among counts", after: []string{`{"free":1,"label":1}`, `{"win":1,"label":1}`}, learn: `{"now":2,"price":2.5,"label":1}`, want: "free:0 price:2.5 | now:2"},
		{name: "records alike", after: []string{ab, ab}, learn: `[{"b":3,"a":4,"label":1},{"b":5,"a":true,"label":1}]`, want: "a:1 b:5"},
		{name: "records alike but for text", after: []string{ab, ab}, learn: `[{"b":3,"a":4,"label":1},{"b":5,"a":"x","label":1}]`, want: `error: line 1: field "a" holds numbers`},
		{name: "unknown counts", after: []string{`{"free":1,"label":1}`}, read: `{"hello":1}`, want: "free:0"},
		{name: "importance 0 decides nothing", after: []string{`{"a":"x","importance":0,"label":1}`}, learn: ab, want: "a:1.5 b:2"},
		{name: "importance 0 is still checked", after: []string{ab}, learn: `{"a":"x","importance":0,"label":1}`, want: `error: line 1: field "a" holds numbers`},
	})
}

func TestSpec(t *testing.T) {
	event := `{"user":{"age":30,"Name":"Ann Lee","geo":{"lat":2}},"username":"al","n":5,"label":1}`
	runScenarios(t, []scenario{
		{name: "category", spec: kinds("CITY", "category"), learn: `{"city":" New York","label":1}`, want: "| city=new york"},
		{name: "codes", spec: kinds("zip", "category"), learn: "zip,n,label\n01234,3,1", want: "n:3 | zip=01234"},
		{name: "long codes", spec: kinds("k", "category"), learn: `{"k":9007199254740993,"label":1}`, want: "| k=9007199254740993"},
		{name: "codes as floats", spec: kinds("k", "category"), learn: "k,n,label\n3.0,3,1", want: "n:3 | k=3"},
		{name: "boolean category", spec: kinds("k", "category"), learn: "k,n,label\nTRUE,3,1", want: "n:3 | k=true"},
		{name: "list of codes", spec: kinds("tags", "category"), learn: `{"tags":[7,3,"a",7],"label":1}`, want: "| tags=3 tags=7 tags=a"},
		{name: "list of sentences", spec: kinds("t", "text"), learn: `{"t":["a b","c"],"label":1}`, want: "| t=a t=a b t=b t=c"},
		{name: "number", spec: kinds("a", "number"), learn: `{"a":"ERR","label":1}`, want: `error: line 1: field "a" holds numbers`},
		{name: "ignore covers nested", spec: kinds("user", "ignore"), learn: event, want: "n:5 | username=al"},
		{name: "longest name wins", spec: kinds("user", "ignore", "user.geo", "number"), learn: event, want: "n:5 user.geo.lat:2 | username=al"},
		{name: "features", spec: wire.Spec{Features: []string{"User.geo", "user.name"}}, learn: event, want: "user.geo.lat:2 | user.name=ann user.name=ann lee user.name=ann* user.name=lee user.name=lee*"},
		{name: "features, unnamed point", spec: wire.Spec{Features: []string{"a"}}, learn: "1,2,1", want: "error: line 1: the model's spec leaves out all"},
		{name: "positions", spec: kinds("x1", "ignore", "x3", "category"), after: []string{"1,2,3,1"}, learn: `{"x":["junk",5,3],"label":1}`, want: "x2:5 | x3=3"},
		{name: "indices", spec: kinds("x1", "ignore", "x3", "category", "x900", "ignore"), learn: "1 1:1 2:5 3:3 900:1 901:2", want: "x2:5 | x3=3 x901:2"},
	})
}

func TestNamesKeepTheirFirstSpelling(t *testing.T) {
	r := newRig(t, wire.Spec{})
	r.learn("Size,Colour,Species\n2,Red,cat", `{"SIZE":3,"colour":"BLUE","class":"dog"}`)
	r.restart()
	if got, want := r.Names(), []string{"Size", "colour=red", "colour=blue"}; !slices.Equal(got, want) || r.Name(3) != "" {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := remoteChecker(r).shape.find("colour"); got.name != "Colour" || got.kind != text {
		t.Errorf("a checker has the field as %+v", got)
	}
}

func TestTestFileKeepsItsLabelColumn(t *testing.T) {
	r := newRig(t, wire.Spec{})
	r.learn("a,b,species\n1,2,cat")
	r.restart()
	if got, err := r.read("species,b,a\ndog,4,3"); got != "a:3 b:4" {
		t.Errorf("got %q, %v", got, err)
	}
	if got := remoteChecker(r).Options("", false).LabelColumn; got != "species" {
		t.Errorf("a file's labels are sought under %q", got)
	}
}

func TestCheckerForgetsABadPoint(t *testing.T) {
	r := newRig(t, wire.Spec{})
	checker := remoteChecker(r)
	batch := r.decode(`[{"a":1,"label":1},{"b":2,"a":"x","label":1},{"b":"text","label":1},{"a":"y","label":1}]`, false)
	for i, bad := range []bool{false, true, false, true} {
		if err := checker.Check(batch, i); (err != nil) != bad {
			t.Errorf("point %d: %v", i, err)
		}
	}
}

package point_test

import (
	"testing"

	"github.com/margin/margin/point"
)

func TestJSONForms(t *testing.T) {
	run(t, point.Options{}, []example{
		{`{"x":[-3,3],"label":1}`, "-3 3 > 1"},
		{`{"x":[-3,3],"y":1}`, "-3 3 > 1"},
		{`{"Y":1,"X":[-3,3]}`, "-3 3 > 1"},
		{`{"x":-3,"y":3,"label":1}`, "x=-3(-3) y=3(3) > 1"},
		{`{"y":3,"x":-3,"LABEL":1}`, "y=3(3) x=-3(-3) > 1"},
		{`{"x":-3,"y":3}`, "! line 1: the point has no label"},
		{`{"x":{"a":-3,"b":3},"y":1}`, "a=-3(-3) b=3(3) > 1"},
		{`{"x":[1],"extra":2,"label":1}`, "1 extra=2(2) > 1"},
		{`{"x":[[1,2],[3,4]],"label":1}`, "1 2 3 4 > 1"},
		{`[{"x":[1],"y":0},{"x":[2],"y":1}]`, "1 > 0 | 2 > 1"},
		{"\uFEFF{\"x\":[1],\"y\":0}\r\n\r\n{\"x\":[2],\"y\":1}", "1 > 0 | 2 > 1"},
		{"{\n  \"x\": [\n    1,\n    2\n  ],\n  \"label\": \"a\"\n}\n", "1 2 > a"},
		{"[\n {\"a\": \"]\\\"}\",\n \"label\": 1},\n {\"a\": 2, \"label\": 0}\n]\n", `a="]\"}" > 1 | a=2(2) > 0`},
		{`[]`, "! there are no points"},
	})
}

func TestJSONValues(t *testing.T) {
	run(t, point.Options{}, []example{
		{`{"x":["1.5","2"],"label":1}`, "1.5 2 > 1"},
		{`{"x":[null,NaN,"NA","?","",true,false],"label":1}`, "NaN NaN NaN NaN NaN 1 0 x3=? > 1"},
		{`{"x":[1,"red"],"label":1}`, `1 NaN x2="red" > 1`},
		{`{"a":NaN,"b":2,"label":1}`, "a=? b=2(2) > 1"},
		{`{"a":"007","b":"True","c":"Infinity","label":1}`, `a=7(007) b=true c="Infinity" > 1`},
		{`{"a":Infinity,"label":1}`, `! line 1: field "a" is infinite`},
		{`{"a":{"b":-Infinity},"label":1}`, `! field "a.b" is infinite`},
		{`{"x":[0,1e999],"label":1}`, `! field "x.1" is infinite`},
		{`{"x":["inf"],"label":1}`, `! field "x.0" is infinite`},
		{`{"x":[1e308],"label":1}`, "1e+308 > 1"},
		{
			`{"emb":[0.3,-0.2],"geo":{"lat":1},"ok":true,"tags":["a","b"],"label":1}`,
			`emb.0=0.3(0.3) emb.1=-0.2(-0.2) geo.lat=1(1) ok=true tags+"a" tags+"b" > 1`,
		},
		{`{"rows":[{"a":["p"]},{"a":[null]}],"none":[],"label":1}`, `rows.0.a+"p" rows.1.a.0=? > 1`},
		{`{"t\u00e9":"a\n\"\ud83d\ude00\ud83d","label":"\u00e9"}`, "té=\"a\\n\\\"😀\uFFFD\" > é"},
		{`{"a":1,"weight":2,"ID":7,"Importance":0.5,"label":1}`, "a=1(1) weight=2(2) > 1 #7 *0.5"},
		{`{"x":{"id":"7","a":1},"importance":null,"label":1}`, `a=1(1) > 1 #"7"`},
		{`{"id":"a\"b"}`, `#"a\"b"`},
		{`{"id":9007199254740993,"label":9007199254740993}`, "> 9007199254740993 #9007199254740993"},
		{`{"a":1,"importance":-1,"label":1}`, `! field "importance" must be a number, 0 or more`},
		{`{"a":1,"id":{},"label":1}`, `! field "id" must be a string or a number`},
	})
}

func TestJSONLabels(t *testing.T) {
	run(t, point.Options{}, []example{
		{`{"a":1,"label":" Spam "}`, "a=1(1) > Spam"},
		{`{"a":1,"label":true}`, "a=1(1) > true"},
		{`{"a":1,"Class":"u"}`, "a=1(1) > u"},
		{`{"target":0,"a":1}`, "a=1(1) > 0"},
		{`{"class":"first","a":1,"target":2,"label":0}`, `class="first" a=1(1) target=2(2) > 0`},
		{`{"a":1}`, "! has no label"},
		{`{"a":1,"label":null}`, "! has no label"},
		{`{"a":1,"class":"first","label":null}`, "! has no label"},
		{`{"a":1,"label":NaN}`, "! has no label"},
		{"{\"a\":1,\"label\":\"caf\xe9\"}", "! save the text as UTF-8"},
		{`[-3,3]`, "! has no label"},
		{`{"a":{"0":1,"1":2},"label":{"0":1,"1":0}}`, "! save it as records"},
		{`{"data":[{"a":1,"label":1}]}`, "! save it as records"},
		{`{"a":[1,2],"species":[1,0]}`, "! save it as records"},
	})
	run(t, point.Options{Label: "Outcome.paid"}, []example{
		{`{"outcome":{"paid":true,"days":3},"label":2}`, "outcome.days=3(3) label=2(2) > true"},
		{`{"outcome.paid":0,"a":1}`, "a=1(1) > 0"},
		{`{"id":3,"label":1}`, "> 1 #3"},
		{`{"class":"first"}`, `! has no label in "Outcome.paid"`},
	})
}

func TestJSONToClassify(t *testing.T) {
	run(t, point.Options{Unlabelled: true}, []example{
		{`[-3,3]`, "-3 3"},
		{`[[-3,3],[1,2]]`, "-3 3 | 1 2"},
		{"[-3,3]\n[1,2]\n", "-3 3 | 1 2"},
		{`{"x":[1],"label":{"no":["sense"]}}`, "1"},
	})
	run(t, point.Options{LabelColumn: "species"}, []example{
		{`{"x":[1,2],"label":"u"}`, "1 2 > u"},
		{`{"label":3,"species":"u"}`, "label=3(3) > u"},
		{`{"species":"u","label":3}`, "label=3(3) > u"},
	})
	run(t, point.Options{Unlabelled: true, LabelColumn: "species"}, []example{
		{`{"class":"first","Species":"a"}`, `class="first" > a`},
		{`{"class":"first"}`, `class="first"`},
	})
}

func TestJSONSyntaxErrors(t *testing.T) {
	run(t, point.Options{}, []example{
		{"{\"a\":1,\"label\":1}\n\n{\"a\":1,\"label\":", "! line 3: the JSON is cut short"},
		{`[{"a":1,"label":1}`, "! cut short"},
		{`{'a':1}`, "! expected a name in double quotes"},
		{`{"a":1 "label":1}`, "! expected a comma or }"},
		{`{"a":1.2.3,"label":1}`, "! expected a comma or }"},
		{`{"a":None,"label":1}`, `! expected a value, but found "None`},
		{`{"a":"\x","label":1}`, "! expected an escape"},
		{"{\"a\":\"b\n,\"label\":1}", "! no closing quote"},
		{`{"a":1,"label":1} trailing`, "! expected a point"},
		{"// saved today\n{\"a\":1,\"label\":1}\n", "! line 1: invalid JSON"},
	})
}

func TestKeepAndTextInJSON(t *testing.T) {
	run(t, point.Options{Keep: is("a", "geo.lat", "tags"), Text: is("tags", "x1")}, []example{
		{`{"a":1,"b":Infinity,"geo":{"lat":2,"lon":1e999},"label":1}`, "a=1(1) geo.lat=2(2) > 1"},
		{`{"tags":["01","b"],"label":1}`, `tags+"01" tags+"b" > 1`},
		{`{"x":["01",2],"label":1}`, "NaN 2 x1=1(01) > 1"},
	})
	run(t, point.Options{Ignore: []string{"Geo", "importance", "class"}}, []example{
		{`{"geo":{"lat":2},"geography":1,"importance":"high","class":1,"target":0}`, "geography=1(1) > 0"},
	})
}

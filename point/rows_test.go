package point_test

import (
	"strings"
	"testing"

	"github.com/margin/margin/point"
)

func TestRowsAsPeopleSaveThem(t *testing.T) {
	var examples []example
	for _, in := range []string{
		"x1,x2,label\n-3.5,3,1\n2,4,-1\n",
		"x1\tx2\tlabel\n-3.5\t3\t1\n2\t4\t-1\n",
		"x1;x2;label\n-3,5;3;1\n2;4;-1\n",
		"x1;x2;label\n-3.5;3;1\n2;4;-1\n",
		"x1\tx2\tlabel\n-3,5\t3\t1\n2\t4\t-1\n",
		"x1|x2|label\n-3.5|3|1\n2|4|-1\n",
		"x1,x2,label\n\"-3,5\",3,1\n2,4,\"-1,0\"\n",
		"\uFEFFx1,x2,label\r\n-3.5,3,1\r\n2,4,-1\r\n\x1a",
		"x1,x2,label\r-3.5,3,1\r2,4,-1\r",
		"\n\nx1,x2,label\n\n-3.5,3,1\n,,\n  \n2,4,-1",
		"The lab's points\n\nx1,x2,label\n-3.5,3,1\n2,4,-1\n",
		"Points, as measured\nx1,x2,label\n-3.5,3,1\n2,4,-1\n",
		"Report,,\nSaved,2024-01-31,\n,,\nx1,x2,label\n-3.5,3,1\n2,4,-1\n",
		"sep=;\nx1;x2;label\n-3,5;3;1\n2;4;-1\n",
		"# made by hand\n# twice\nx1,x2,label\n# first\n-3.5,3,1\n2,4,-1\n",
		`"x1","x2","label"` + "\n" + `"-3.5","3","1"` + "\n'2','4','-1'\n",
		"x1, x2, label\n-3.5, 3, 1\n 2 , \"4\" , -1 \n",
		"x1,x2,label,\n-3.5,3,1,\n2,4,-1\n",
		"x1,x2,label\n-3.5,3,1,\n2,4,-1,\n",
		",x1,x2,label\n0,-3.5,3,1\n1,2,4,-1\n",
		"Unnamed: 0,x1,x2,label\n0,-3.5,3,1\n1,2,4,-1\n",
		"\"x1\" \"x2\" \"label\"\n\"1\" -3.5 3 1\n\"2\" 2 4 -1\n",
		"Label,x1,x2\n1,-3.5,3\n-1,2,4\n",
		"x1,CLASS,x2\n-3.5,1,3\n2,-1,4\n",
		"x1,x2,label\n-3.5,3,1\nx1,x2,label\n2,4,-1\n",
		"| x1 | x2 | label |\n|---:|----|:--|\n| -3.5 | 3 | 1 |\n| 2 | 4 | -1 |\n",
		" x1 | x2 | label\n----+----+------\n -3.5 | 3 | 1\n 2 | 4 | -1\n",
		"x1,x2,y\n-3.5,3,1\n2,4,-1\n",
		"x1   x2  label\n -3.5   3  1 \n  2   4 -1\n",
		"# x1 x2 label\n-3.5e+00 3.0e+00 1\n2 4 -1\n",
		"# x1,x2,label\n-3.5,3,1\n2,4,-1\n",
		"x1,x2,label\n−3.5,$3,1\n200%,+4.,−1\n",
		"x1,x2,label\n(3.5),3,1\n2,4,-1\n",
	} {
		examples = append(examples, example{in, "x1,x2: -3.5 3 > 1 | 2 4 > -1"})
	}
	for _, in := range []string{
		"-3.5,3,1\n2,4,-1",
		"-3,5;3;1\n2;4;-1",
		"-3.5 3 1\n2 4 -1\n",
		"-3,5 3,0 1\n2,0 4,0 -1\n",
		"-3.5,3,1,\n2,4,-1,\n",
		"Some points\n-3.5,3,1\n2,4,-1",
		"Some points,,\n-3.5,3,1\n2,4,-1",
		"Some points of ours\n-3.5 3 1\n2 4 -1",
	} {
		examples = append(examples, example{in, "-3.5 3 > 1 | 2 4 > -1"})
	}
	run(t, point.Options{}, examples)
}

func TestCells(t *testing.T) {
	run(t, point.Options{}, []example{
		{"a,b,c,d,e,label\n,NA,NaN,?,null,1", "a,b,c,d,e: NaN NaN NaN NaN NaN > 1"},
		{"1,a;b,u", `1 NaN x2="a;b" > u`},
		{"1,5;red;u", `1.5 NaN x2="red" > u`},
		{"TRUE,false,a", "1 0 > a"},
		{"1,red,a", `1 NaN x2="red" > a`},
		{"n,t,label\n1,hello,a\n2,007,b", `n,t: 1 NaN t="hello" > a | 2 NaN t=7(007) > b`},
		{"n,label\n1,a\nERR,b\n2,b", `n: 1 > a | NaN n="ERR" > b | 2 > b`},
		{"t,label\n\"a, \"\"b\"\"\nc\",1\nd,0", `t: NaN t="a, \"b\"\nc" > 1 | NaN t="d" > 0`},
		{"t,label\n\"Hi\" she said,1\n5\" nail,0", `t: NaN t="\"Hi\" she said" > 1 | NaN t="5\" nail" > 0`},
		{"label\tt\na\t\"open\nb\tshut\"\n", `t: NaN t="\"open" > a | NaN t="shut\"" > b`},
		{"label\tt\na\t\"two\nlines\"\nb\tx", `t: NaN t="two\nlines" > a | NaN t="x" > b`},
		{"t,label\n#tag,1\n#other,0", `t: NaN t="#tag" > 1 | NaN t="#other" > 0`},
		{"ID,a,importance,label\n7,1,2,u\n007,1,,v\nk,1,0,v", `a: 1 > u #7 *2 | 1 > v #"007" | 1 > v #"k" *0`},
		{"a,kind,id\n1,u,7", "a: 1 > u #7"},
		{"id,label\n7,u", "> u #7"},
		{"class,a,label\n2,1,u", "class,a: 2 1 > u"},
		{"a,b,label\n\"1,234\",0.5,u", "a,b: 1234 0.5 > u"},
		{"a;b;label\n1.234,5;1.000;u", "a,b: 1234.5 1000 > u"},
		{"a;label\n1,234;u", "a: 1.234 > u"},
		{"a;label\n1 234,5;u", "a: 1234.5 > u"},
		{"a\tlabel\n1,234\tu", `! line 2: column "a" has "1,234", whose comma could mark decimals or thousands`},
		{"a;label\n359;u\n1.708;u\n26;u\n2.010;u\n80;u\n1.001;u", `! line 3: column "a" has "1.708", whose point could mark decimals or thousands`},
		{"a;b;label\n359;1.708;u", "a,b: 359 1.708 > u"},
		{"a,label\n-inf,1", `! line 2: column "a" is infinite`},
		{"1e999,1", `! column "x1" is infinite`},
	})
}

func TestHeaderOrPoint(t *testing.T) {
	four := strings.Repeat("\n0.5,1,2,3", 4)
	run(t, point.Options{}, []example{
		{"1,2,target", "1 2 > target"},
		{"1,2,target\n3,4,decoy", "1 2 > target | 3 4 > decoy"},
		{"2019,2020,label\n1,2,u", "2019,2020: 1 2 > u"},
		{"0,1,2,kind" + four, "0,1,2: 0.5 1 2 > 3" + strings.Repeat(" | 0.5 1 2 > 3", 3)},
		{"0,1,2,3" + strings.ReplaceAll(four, "3", "1"), "0,1,2: 0.5 1 2 > 1" + strings.Repeat(" | 0.5 1 2 > 1", 3)},
		{"0,1,2,3" + four, "0 1 2 > 3" + strings.Repeat(" | 0.5 1 2 > 3", 4)},
		{"ERR,2,1\n1,2,1", `NaN 2 x1="ERR" > 1 | NaN 2 x1=1(1) > 1`},
		{"win it now,spam\nsee you,ham", `NaN x1="win it now" > spam | NaN x1="see you" > ham`},
		{"hue,ok\nred,y\nred,n\ntan,y", "! line 1: this row could be a header or a point"},
		{"ERR,NA,u\n1,2,v", `NaN NaN x1="ERR" x2=? > u | NaN 2 x1=1(1) > v`},
		{"id,a,label\n3.0,1,u\n1.10,1,u", "a: 1 > u #3 | 1 > u #1.10"},
		{"tan,n\nred,y\nred,n\ntan,y", `NaN x1="tan" > n | NaN x1="red" > y | NaN x1="red" > n | NaN x1="tan" > y`},
	})
}

func TestBadRows(t *testing.T) {
	run(t, point.Options{}, []example{
		{"", "! there are no points"},
		{" \n\n", "! there are no points"},
		{"x1,x2,label\n", "! a header, but no rows"},
		{"a,b,label\n" + strings.Repeat("1,2,u\n", 5) + "1,u\n1,2,u", "! line 7: the row has 2 cells, but the header has 3"},
		{"a,b,label\n1,u\n1,u\n1,u", "! line 2: the row has 2 cells, but the header has 3"},
		{"t,label\na, b,u\nc, d,u\ne, f,v", "! line 2: the row has 3 cells, but the header has 2"},
		{"1,u\n1,2,u\n1,2,v", "! line 1: the row has 2 cells"},
		{"1,2,1\n1,2", "! line 2: the row has 2 cells"},
		{"1 2 1\n1 2 \n1 2 1", "! line 2: the row has 2 cells"},
		{"t,label\n\"a\nb\",1\nc,", `! line 4: the point has no label in "label"`},
		{"1,2,", "! has no label"},
		{"a,label\n1,\"u\n2,v\n", "! line 2: a cell's opening quote is never closed"},
		{"a,A,label\n1,2,u", `! line 1: two columns are named "A"`},
		{"caf\xe9,label\n1,u", "! save the text as UTF-8"},
		{"1\x00,\x002\x00", "! not UTF-8"},
		{"hello", "! one cell"},
	})
}

func TestRowOptions(t *testing.T) {
	run(t, point.Options{Label: "Species"}, []example{
		{"species,label,a\nu,1,2", "label,a: 1 2 > u"},
		{"a,b\n1,2", `! no column "Species" to take the label from; the columns are "a", "b"`},
		{"1,2,u", "1 2 > u"},
	})
	run(t, point.Options{Label: "x1"}, []example{{"u,1,red\nv,2,tan", `x2,x3: 1 NaN x3="red" > u | 2 NaN x3="tan" > v`}})
	run(t, point.Options{LabelColumn: "paid"}, []example{{"paid,a,b\n1,2,3", "a,b: 2 3 > 1"}})
	run(t, point.Options{Keep: is("a", "zip"), Text: is("zip", "x2")}, []example{
		{"a,b,zip,kind\n1,inf,01234,u", "a,zip: 1 NaN zip=1234(01234) > u"},
		{"1,12345678901234567890,u", "1 NaN x2=1.2345678901234567e+19(12345678901234567890) > u"},
	})
	run(t, point.Options{Ignore: []string{"note", "x1"}}, []example{
		{"a,kind,note\n1,u,whatever", "a: 1 > u"},
		{"9,1,u", "x2: 1 > u"},
	})
}

func TestRowsToClassify(t *testing.T) {
	run(t, point.Options{Unlabelled: true, Width: 2}, []example{
		{"-3,3", "-3 3"},
		{"-3,3,1", "-3 3 > 1"},
		{"-3,3,", "-3 3"},
		{"-3,", "-3 NaN"},
		{"1,2,3,4", "1 2 3 4"},
		{"b,a\n1,2", "b,a: 1 2"},
		{"b,a,target\n1,2,", "b,a: 1 2"},
	})
	run(t, point.Options{Unlabelled: true, Width: 1, LabelColumn: "kind"}, []example{
		{"Kind,class\nu,2", "class: 2 > u"},
		{"text\nhi there\nyes, now\nno", `text: NaN text="hi there" | NaN text="yes, now" | NaN text="no"`},
	})
}

func TestLIBSVM(t *testing.T) {
	run(t, point.Options{}, []example{
		{"1 1:-3 2:3", "1:-3 2:3 > 1"},
		{"# a comment\n+1 qid:3 2:3 0:-3  # another\r\n\n-1 \n-1\t7:nan\n", "0:-3 2:3 > +1 | > -1 | 7:NaN > -1"},
		{"-1\n1 2147483647:1", "> -1 | 2147483647:1 > 1"},
		{"spam 1:1 2:1", "1:1 2:1 > spam"},
		{"1 1:1\n1 2:1 2:3", "! line 2: the index 2 comes twice"},
		{"1 1:1\n1 2:x", `! line 2: expected a LIBSVM feature such as 3:0.5, but found "2:x"`},
		{"1 1:1\n1 -2:1", "! expected a LIBSVM feature"},
		{"1 3:inf", `! field "3" is infinite`},
		{"1,2 1:1 2:1", "! a point has one label"},
		{"1:1 2:1 3:1", "! has no label"},
		{"A title\n1 1:1 2:1", "! line 1: expected a LIBSVM feature"},
		{"2024-01-31 12:30,5,u", `NaN 5 x1="2024-01-31 12:30" > u`},
	})
	run(t, point.Options{Unlabelled: true}, []example{{"1:-3 2:3", "1:-3 2:3"}, {"4:1", "4:1"}})
}

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/margin/margin/internal/testenv"
)

func TestAFieldThatIsRenamedWithinAFile(t *testing.T) {
	t.Parallel()
	// file has n points with price, and then 500 with the given fields.
	file := func(n int, later string) string {
		var text strings.Builder
		for i := range n + 500 {
			fields := `"price":%[1]d`
			if i >= n {
				fields = later
			}
			fmt.Fprintf(&text, "{"+fields+`,"qty":%[2]d,"label":%[3]d}`+"\n", i%2*5+i%3, i%7, i%2)
		}
		return testenv.File(t, "points.jsonl", text.String())
	}
	d := testenv.StartDaemon(t)
	d.Margin("learn", "m", file(0, `"price":%[1]d`))
	want := info(t, d, "m").Digest
	for _, n := range []int{50, 9000} {
		alike, other := file(n, `"Price_EUR":%[1]d`), file(n, `"cost":%[1]d`)
		says(t, d.Try("learn", "new", alike).Stderr, fmt.Sprintf("line %d:", n+1), `"price" is absent`, `"Price_EUR" is unknown`)
		for _, command := range []string{"learn", "classify", "eval"} {
			says(t, d.Try(command, "m", other).Stderr, `"price" is absent`, `"cost" is unknown`)
		}
		d.Margin("eval", "m", file(n, `"price":null,"cost":%[1]d`))
	}
	if info(t, d, "m").Digest != want {
		t.Error("the model changed")
	}
}

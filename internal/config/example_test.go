package config

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/margin/margin/internal/testenv"
	"github.com/margin/margin/wire"
)

// The comments of configs/margin.toml that hold a default, and those that hold a default or an example.
var (
	defaultLine = regexp.MustCompile(`(?m)^#([a-z\[])`)
	anyLine     = regexp.MustCompile(`(?m)^#(?:  )?([a-z\["])`)
)

func projectFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testenv.Root(), path))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// keysOf returns the path of every key that a type reads, with its models named "example".
func keysOf(kind reflect.Type) (keys [][]string) {
	if kind.Kind() == reflect.Pointer {
		return keysOf(kind.Elem())
	}
	if kind.Kind() != reflect.Struct {
		return nil
	}
	for _, field := range reflect.VisibleFields(kind) {
		name, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
		if field.Anonymous || !field.IsExported() || name == "-" {
			continue
		}
		path, inner := []string{name}, field.Type
		if keys = append(keys, path); name == "models" {
			path, inner = []string{name, "example"}, inner.Elem()
		}
		for _, key := range keysOf(inner) {
			keys = append(keys, append(path[:len(path):len(path)], key...))
		}
	}
	return keys
}

func TestExampleAndManualShowEveryKey(t *testing.T) {
	var shown map[string]any
	if err := toml.Unmarshal([]byte(anyLine.ReplaceAllString(projectFile(t, "configs/margin.toml"), "$1")), &shown); err != nil {
		t.Fatal(err)
	}
	manual, keys := projectFile(t, "docs/configuration.md"), keysOf(reflect.TypeFor[Config]())
	if len(keys) < 40 {
		t.Fatalf("found only the keys %v", keys)
	}
	for _, key := range keys {
		table := shown
		for _, part := range key[:len(key)-1] {
			table, _ = table[part].(map[string]any)
		}
		name := strings.TrimPrefix(strings.Join(key, "."), "models.example.")
		// Of keys that exclude each other, all but one are only named.
		if last := key[len(key)-1]; table[last] == nil && !strings.Contains(projectFile(t, "configs/margin.toml"), "`"+last+"` = ") {
			t.Errorf("configs/margin.toml lacks %s", name)
		}
		if !strings.Contains(manual, "`"+name+"`") && !strings.Contains(manual, "`"+name+".") {
			t.Errorf("docs/configuration.md lacks %s", name)
		}
	}
}

func TestExampleShowsTheDefaults(t *testing.T) {
	isolate(t)
	text, defaults := projectFile(t, "configs/margin.toml"), mustLoad(t, "", Settings{})
	if got := mustLoad(t, text, Settings{}); !reflect.DeepEqual(got, defaults) {
		t.Errorf("as shipped: got %+v, want %+v", got, defaults)
	}

	got := mustLoad(t, defaultLine.ReplaceAllString(text, "$1"), Settings{})
	if !reflect.DeepEqual(got.Settings, defaults.Settings) {
		t.Errorf("uncommented: got %+v, want %+v", got.Settings, defaults.Settings)
	}
	written := func(m Model) string {
		m.Config, m.Window = m.Resolved(), new(m.WindowPoints())
		text, err := toml.Marshal(m)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	if model, ok := got.Models["example"]; !ok || written(model) != written(Model{}) {
		t.Errorf("uncommented: got the model\n%s\nwant\n%s", written(model), written(Model{}))
	}

	remember := mustLoad(t, anyLine.ReplaceAllString(text, "$1"), Settings{}).Models["example"].Remember
	if remember.Count != wire.DefaultRememberCount || remember.For != wire.DefaultRememberFor {
		t.Errorf("got remember = %+v, want its defaults", remember)
	}
}

package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/margin/margin/wire"
)

// maxFile is the size of the largest config or spec file.
const maxFile = 16 << 20

// Text reads a file as UTF-8, whatever byte-order mark it was saved with.
func Text(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(transform.Nop))
}

func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(Text(file), maxFile+1))
	if len(text) > maxFile {
		return nil, fmt.Errorf("%s is larger than %d MiB, the limit", path, maxFile>>20)
	}
	return text, err
}

func readTOML(path string, into *Config) error {
	text, err := readText(path)
	if err != nil {
		return err
	}
	if err := parseTOML(path, text, into, new(struct{ Models map[string]timed })); err != nil {
		return err
	}
	return into.noteSwitches(text)
}

// ReadSpec reads a spec file: a JSON object, or else TOML.
func ReadSpec(path string) (spec wire.Spec, err error) {
	text, err := readText(path)
	if err != nil {
		return spec, err
	}
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		err = parseJSON(path, text, &spec)
	} else {
		err = parseTOML(path, text, &spec, new(timed))
	}
	if err != nil {
		return spec, err
	}
	if err := spec.Validate(); err != nil {
		return spec, fmt.Errorf("%s: %w", path, err)
	}
	return spec, nil
}

func parseJSON(path string, text []byte, into *wire.Spec) error {
	if fault, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		return fmt.Errorf("%s line %d: %w", path, 1+bytes.Count(text[:fault.Offset-1], []byte("\n")), fault)
	}
	if err := wire.ParseRequest(text, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

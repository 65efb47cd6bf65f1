package config

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/margin/margin/internal/testenv"
)

func TestDefaults(t *testing.T) {
	isolate(t)
	got, err := Load("", Settings{})
	want := Config{Settings: Settings{
		Data: "/home/ada/.local/state/margin", Listen: "127.0.0.1:4222", Prefix: "margin", Replicated: new(false), HTTPLearn: new(false),
		HTTP: "127.0.0.1:4280", LogLevel: "info", LogFormat: "auto",
	}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v and %v, want %+v", got, err, want)
	}
}

func TestDataFolder(t *testing.T) {
	isolate(t)
	t.Setenv("HOME", "")
	_, err := Load("", Settings{})
	wantFault(t, err, "give --data")
	for _, step := range [][3]string{
		{"HOME", "/home/ada", "/home/ada/.local/state/margin"},
		{"XDG_STATE_HOME", "/state", "/state/margin"},
		{"STATE_DIRECTORY", "/var/lib/margin", "/var/lib/margin"},
	} {
		if t.Setenv(step[0], step[1]); defaultData() != step[2] {
			t.Errorf("with %s: got %s, want %s", step[0], defaultData(), step[2])
		}
	}
}

// A setting that is added to the struct but not to fill would be lost from the file.
func TestEverySettingIsFilledButNotOverwritten(t *testing.T) {
	all := func(text string) (s Settings) {
		for _, field := range reflect.VisibleFields(reflect.TypeOf(s)) {
			switch value := reflect.ValueOf(&s).Elem().FieldByIndex(field.Index); value.Kind() {
			case reflect.Struct:
			case reflect.String:
				value.SetString(text + field.Name)
			case reflect.Bool:
				value.SetBool(true)
			default:
				value.Set(reflect.New(field.Type.Elem()))
			}
		}
		return s
	}
	first := all("first")
	var got Settings
	got.fill(first)
	if got.fill(all("second")); got != first {
		t.Errorf("got %+v, want %+v", got, first)
	}
}

func TestGivenBeatsTheFile(t *testing.T) {
	isolate(t)
	c := mustLoad(t, "prefix = 'file'\nlog_level = 'WARN'\nreplicated = true", Settings{Prefix: "given", Replicated: new(false)})
	if c.Prefix != "given" || c.LogLevel != "warn" || *c.Replicated || c.HTTPGiven {
		t.Errorf("got %+v", c)
	}
	if c := mustLoad(t, "server = 'nats://a:1'", Settings{Listen: "127.0.0.1:1"}); c.Server != "" {
		t.Errorf("--listen left the file's server, %s", c.Server)
	}
	if c := mustLoad(t, "nats_config = 'absent.conf'", Settings{Server: "nats://a:1"}); c.NATSConfig != "" {
		t.Errorf("--server left the file's nats_config, %s", c.NATSConfig)
	}
}

func TestPathsStartFromTheFile(t *testing.T) {
	isolate(t)
	for written, want := range map[string]string{"models": "FOLDER/models", "~/models": "/home/ada/models", "/srv/models": "/srv/models"} {
		path := testenv.File(t, "margin.toml", "data = '"+written+"'")
		want = strings.Replace(want, "FOLDER", filepath.Dir(path), 1)
		if c, err := Load(path, Settings{}); err != nil || c.Data != want {
			t.Errorf("%s: got %s and %v, want %s", written, c.Data, err, want)
		}
	}
	if c := mustLoad(t, "", Settings{Data: "models"}); c.Data != "models" {
		t.Errorf("a flag's path became %s", c.Data)
	}
}

func TestSystemdCredentials(t *testing.T) {
	isolate(t)
	dir := t.TempDir()
	t.Setenv("CREDENTIALS_DIRECTORY", dir)
	for name, text := range map[string]string{
		"password": " two words \n", "http_password": "\uFEFFnotepad\r\n", "creds": "a JWT\n", "token": "\n", "nkey": "\n", "tlsca": "",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	c := mustLoad(t, "server = 'nats'\nuser = 'ada'", Settings{})
	if want := (Credentials{User: "ada", Password: " two words ", Creds: filepath.Join(dir, "creds")}); c.Credentials != want || c.HTTPPassword != "notepad" {
		t.Errorf("got %+v and %q, want %+v", c.Credentials, c.HTTPPassword, want)
	}
	if c := mustLoad(t, "server = 'nats'\nuser = 'ada'\npassword = 'file'", Settings{}); c.Password != "file" {
		t.Errorf("got the password %q, want the file's", c.Password)
	}
}

func TestFaultsNameTheirPlace(t *testing.T) {
	isolate(t)
	for text, want := range map[string]string{
		"\nlisen = 'x'":                                                `margin.toml line 2: unknown key "lisen"`,
		"log-level = 'info'":                                           "write it as log_level",
		"[models.a]\nhttp = 'off'":                                     `line 2: unknown key "models.a.http"; the daemon's http goes above the first [table]`,
		"[models.a.svm]\nrat = 1":                                      `unknown key "models.a.svm.rat"`,
		"[models.a.source]\nsubjects = 'a'":                            `unknown key "models.a.source.subjects"`,
		"listen = 4222":                                                "line 1, column 10: found a TOML integer in listen, where there must be text in quotes",
		"replicated = 'true'":                                          "replicated, where there must be true or false",
		"[models.a]\nwindow = 1.5":                                     "window, where there must be a whole number",
		"[models.a]\nsvm.rate = '1'":                                   "rate, where there must be a number",
		"[models.a]\nfeatures = 'a'":                                   "features, where there must be a list",
		"[models.a]\nsource = 'orders'":                                "source, where there must be a table",
		"[models.a.fields]\ngeo.lat = 'text'":                          `"geo.lat" = "number"`,
		"[models.a.remember]\nfor = 90":                                "line 2, column 7: found a TOML integer in models.a.remember.for, where there must be a time with its unit",
		"models.a.remember = {for = 90}":                               "must be a time with its unit",
		"data = “models”":                                              "line 1, column 8: this is not a TOML value; text goes between straight quotes",
		"data = 'a'\ndata = 'b'":                                       "line 2, column 1: key data is already defined",
		"# caf\xe9":                                                    "line 1, column 6: invalid UTF-8",
		"data = 'margin.toml'":                                         "margin.toml is a file",
		"prefix = 'a b'":                                               "prefix:",
		"log_level = 'loud'":                                           `log_level: "loud" is not`,
		"log_format = 'xml'":                                           `log_format: "xml" is not`,
		"listen = '4222'":                                              `listen: "4222" is not HOST:PORT`,
		"listen = '127.0.0.1:99999'":                                   "is not HOST:PORT",
		"listen = '0.0.0.0:4222'":                                      "open to the network without credentials",
		"http = '127.0.0.1:web'":                                       "neither HOST:PORT nor off",
		"http = ':4280'":                                               "set http_password",
		"server = 'http://a'":                                          "server: that is not a URL",
		"server = 'a'\nnats_config = 'n.conf'":                         "give only one",
		"nats_config = 'absent.conf'":                                  "absent.conf",
		"password = 'x'":                                               "password is given without user",
		"tlscert = 'c.pem'":                                            "tlscert and tlskey go together",
		"creds = 'absent.creds'":                                       "absent.creds",
		"nkey = 'absent.nk'":                                           "absent.nk",
		"tlsca = 'absent.pem'":                                         "absent.pem",
		"[models.'a.b']":                                               `"a.b"`,
		"[models.a]\npreset = 'deep'":                                  `models.a: preset: "deep"`,
		"models.a.source.subject = 'a b'":                              `models.a.source: subject: "a b" is not`,
		"models.a.source.subject = '>'":                                "margin's own subjects",
		"models.a.source.stream = 'a.b'":                               "not the name of a stream",
		"models.a.source.answers = 'out'":                              "needs a subject or a stream",
		"models.a.source={subject='*',unsure='in'}":                    "unsure: margin reads",
		"models.a.source={stream='S',per='$1'}":                        "has no wildcard $1",
		"models.a.source={subject='a.*',per='$2'}":                     "has no wildcard $2",
		"models.a.source={subject='a',per='label'}":                    "holds the label",
		"models.a.source={subject='a',idle='1h'}":                      "needs per",
		"models.a.source={subject='a',per='k',idle=60}":                "a time with its unit",
		"models.a.source={subject='a',answers='b.{key}'}":              "needs per",
		"models.a.source={subject='a.in',per='k',answers='a.{key}'}":   "would learn its own answers",
		"models.a.source={subject='a',per='k',unsure='{key}.learn.x'}": "would learn its own answers",
		"models.a.source={subject='a',per='k'}\nmodels.a-b.source={subject='b',per='k'}": "call this one a_b",
		"models.a.source={stream='S',answers='*'}":                                       "not a subject to publish on",
		"models.a.source={subject='*',answers='in'}":                                     "would learn its own answers",
	} {
		_, err := loadText(t, text, Settings{})
		if wantFault(t, err, want); !errors.Is(err, ErrInvalid) {
			t.Errorf("%q: %v is not an ErrInvalid", text, err)
		}
	}
}

func TestFaultsKeepSecrets(t *testing.T) {
	isolate(t)
	for _, text := range []string{
		"token = s3cret", "token = 's3cret", "tokn = 's3cret'", "token = ['s3cret']", "password = 's3cret'", "server = 'nats://ada:s3cret@'",
	} {
		if _, err := loadText(t, text, Settings{}); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: got the error %v", text, err)
		}
	}
	if got, err := PublicURL("nats://ada:s3cret@a:1, s3cret@b"); err != nil || got != "nats://a:1,nats://b" {
		t.Errorf("got %s and %v", got, err)
	}
}

func TestNeedsRestart(t *testing.T) {
	isolate(t)
	joined := Settings{Server: "nats://127.0.0.1:4222"}
	old := mustLoad(t, "", joined)
	for text, want := range map[string]bool{
		"": false, "log_level = 'debug'": false, "[models.a]": false, "replicated = false": false,
		"replicated = true": true, "http = 'off'": true, "token = 'x'": true, "prefix = 'p'": true,
	} {
		if got := old.NeedsRestart(mustLoad(t, text, joined)); got != want {
			t.Errorf("%q: got %t, want %t", text, got, want)
		}
	}
}

func TestReplicasNeedAWayToJetStream(t *testing.T) {
	isolate(t)
	mustLoad(t, "replicated = true", Settings{Server: "nats://127.0.0.1:4222"})
	_, err := loadText(t, "replicated = true", Settings{})
	wantFault(t, err, "--server")
	for _, conf := range []string{"port: 14222", "jetstream: disabled"} {
		_, err := loadText(t, "replicated = true", Settings{NATSConfig: testenv.File(t, "nats.conf", conf)})
		wantFault(t, err, "nats.conf does not turn on")
	}
	for _, conf := range []string{"jetstream {}", "cluster { name: c, listen: 127.0.0.1:14223 }", `leafnodes { remotes: [{url: "nats://127.0.0.1:14223"}] }`} {
		mustLoad(t, "replicated = true", Settings{NATSConfig: testenv.File(t, "nats.conf", conf)})
	}
}

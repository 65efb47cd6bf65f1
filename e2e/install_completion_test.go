package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/margin/margin/internal/testenv"
)

// typedAndCompleted holds lines that one Tab completes, in a folder with the file points.csv.
var typedAndCompleted = [][2]string{
	{"margin ser", "margin serve"},
	{"margin model --server info rol", "margin model --server info rollback"},
	{"margin model --json rol", "margin model --json rollback"},
	{"margin model ls --pati", "margin model ls --patience"},
	{"margin serve --nats-c", "margin serve --nats-config"},
	{"margin fit --preset non", "margin fit --preset nonlinear"},
	{"margin fit --preset=non", "margin fit --preset=nonlinear"},
	{"margin fit --preset=default --trac", "margin fit --preset=default --trace"},
	{"margin completion z", "margin completion zsh"},
	{"margin learn m poi", "margin learn m points.csv"},
	{"margin learn m ", "margin learn m points.csv"},
	{"margin fit --test=poi", "margin fit --test=points.csv"},
}

// completingShell returns a command with margin on its PATH, in a folder with one file.
func completingShell(t *testing.T, program string, args ...string) *exec.Cmd {
	t.Helper()
	home := t.TempDir()
	testenv.Must(t, os.Symlink(testenv.Binary(t), filepath.Join(home, "margin")))
	cmd := exec.Command(testenv.Program(t, program), args...)
	cmd.Dir = filepath.Dir(testenv.File(t, "points.csv", ""))
	cmd.Env = append(testenv.Environ(), "HOME="+home, "TERM=dumb", "PATH="+home+":"+os.Getenv("PATH"))
	return cmd
}

// Bash and zsh complete only on a terminal, which zsh's zpty gives them. Each
// line is typed, completed, and then put behind an echo into a file.
func TestCompletionOnATerminal(t *testing.T) {
	t.Parallel()
	const typist = `zmodload zsh/zpty; zpty shell $1; zpty -w shell $2'; PS1="ready$((1+1))"'; shift 2
for line in "$@"; do zpty -r shell seen '*ready2*'; zpty -w shell $line$'\t\C-a''echo >>~/lines '; done
zpty -r shell seen '*ready2*'; cat ~/lines; zpty -d shell`
	for shell, setup := range map[string]string{
		"bash --norc": "source <(margin completion bash)",
		"zsh -f":      "bindkey -e; unsetopt prompt_sp; margin completion zsh >~/_margin; fpath+=(~); autoload compinit; compinit -uD",
	} {
		args, want := []string{"-fc", typist, "typist", shell, setup}, ""
		for _, line := range typedAndCompleted {
			args, want = append(args, line[0]), want+line[1]+"\n"
		}
		typing := testenv.Start(t, completingShell(t, "zsh", args...))
		if typing.Wait(); typing.Output() != want {
			t.Errorf("%s: got\n%swant\n%s", shell, typing.Output(), want)
		}
	}
}

func TestCompletionInFish(t *testing.T) {
	t.Parallel()
	args := []string{"--no-config", "-c", `margin completion fish | source; for line in $argv; echo (complete -C $line | cut -f1)[1]; end`}
	want := ""
	for _, line := range typedAndCompleted {
		args, want = append(args, line[0]), want+line[1][strings.LastIndex(line[1], " ")+1:]+"\n"
	}
	if got := testenv.Run(t, completingShell(t, "fish", args...)); got.Stdout != want {
		t.Errorf("got\n%s%swant\n%s", got.Stdout, got.Stderr, want)
	}
}

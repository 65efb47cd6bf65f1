package main

import (
	"io"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/margin/margin/internal/config"
	"github.com/margin/margin/online"
)

type completionCmd struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
	// Offer is how the scripts call back, so that they never fall behind the binary.
	Offer bool `hidden:"" help:"Read the words typed so far, one a line, and print what the last could be."`
}

func (*completionCmd) Help() string {
	return `The packages install these already.

Examples:

	source <(margin completion bash)
	margin completion zsh > "${fpath[1]}/_margin"
	margin completion fish > ~/.config/fish/completions/margin.fish`
}

// Where margin offers nothing, each script falls back on file names.
var completionScripts = map[string]string{
	"bash": `_margin() {
	local word rest
	COMPREPLY=()
	while read -r word rest; do
		COMPREPLY+=("$word")
	done < <(printf '%s\n' "${COMP_WORDS[@]:1:COMP_CWORD}" | margin completion bash --offer)
}
complete -o default -F _margin margin
`,
	"zsh": `#compdef margin
_margin() {
	local -a offers=(${(f)"$(print -rl -- "${(@)words[2,CURRENT]}" | margin completion zsh --offer)"})
	if (( $#offers )); then
		offers=("${(@)offers/$'\t'/:}")
		_describe margin offers
	else
		compset -P '--*='
		_files
	fi
}
if [[ $funcstack[1] == _margin ]]; then _margin "$@"; else compdef _margin margin; fi
`,
	"fish": `function __margin_offer
	set -l last (commandline -ct)
	printf '%s\n' (commandline -opc)[2..] "$last" | margin completion fish --offer
end
complete -c margin -f -n '__margin_offer | string length -q' -a '(__margin_offer)'
`,
}

// flagChoices holds the values of the flags that have few, and that kong does not check itself.
var flagChoices = map[string][]string{
	"preset":     {string(online.Default), string(online.Linear), string(online.Tracking), string(online.Textbook), string(online.Nonlinear), string(online.Novelty)},
	"learner":    {string(online.Perceptron), string(online.SVM), string(online.Kernel), string(online.Forest)},
	"log-level":  config.LogLevels,
	"log-format": config.LogFormats,
}

func (c *completionCmd) Run(k *kong.Context) error {
	if !c.Offer {
		_, err := io.WriteString(stdout, completionScripts[c.Shell])
		return err
	}
	typed, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	for _, o := range complete(k.Model.Node, strings.Split(strings.TrimSuffix(string(typed), "\n"), "\n")) {
		if _, err := io.WriteString(stdout, strings.TrimSuffix(o.word+"\t"+o.help, "\t")+"\n"); err != nil {
			return err
		}
	}
	return nil
}

// An offer is a word that could be typed.
type offer struct{ word, help string }

// complete returns what the last of the words could become.
func complete(command *kong.Node, words []string) []offer {
	last := words[len(words)-1]
	var awaiting *kong.Flag // the flag whose value comes next
	for _, word := range words[:len(words)-1] {
		switch {
		case word == "=": // bash makes three words of --flag=value
		case awaiting != nil:
			awaiting = nil
		case strings.HasPrefix(word, "-"):
			awaiting = valueFlag(command, word)
		default:
			command = descend(command, word)
		}
	}
	var offers []offer
	name, _, joined := strings.Cut(last, "=")
	switch {
	case awaiting != nil:
		last, offers = strings.TrimPrefix(last, "="), values(awaiting, "")
	case joined:
		offers = values(valueFlag(command, name), name+"=")
	case strings.HasPrefix(last, "-"):
		for _, flag := range flagsOf(command) {
			offers = append(offers, offer{"--" + flag.Name, flag.Help})
		}
	default:
		offers = arguments(command)
	}
	return slices.DeleteFunc(offers, func(o offer) bool { return !strings.HasPrefix(o.word, last) })
}

func flagsOf(command *kong.Node) []*kong.Flag { return slices.Concat(command.AllFlags(true)...) }

// valueFlag returns the flag that word names, if it takes a value.
func valueFlag(command *kong.Node, word string) *kong.Flag {
	for _, flag := range flagsOf(command) {
		if !flag.IsBool() && (word == "--"+flag.Name || word == "-"+string(flag.Short)) {
			return flag
		}
	}
	return nil
}

// descend returns the subcommand that word names, or else command itself.
func descend(command *kong.Node, word string) *kong.Node {
	for _, child := range command.Children {
		if child.Name == word || slices.Contains(child.Aliases, word) {
			return child
		}
	}
	return command
}

func values(flag *kong.Flag, prefix string) (offers []offer) {
	if flag != nil {
		for _, value := range flagChoices[flag.Name] {
			offers = append(offers, offer{word: prefix + value})
		}
	}
	return offers
}

func arguments(command *kong.Node) (offers []offer) {
	for _, child := range command.Children {
		if !child.Hidden {
			offers = append(offers, offer{child.Name, child.Help})
		}
	}
	for _, argument := range command.Positional {
		if argument.Enum != "" {
			for _, value := range argument.EnumSlice() {
				offers = append(offers, offer{word: value})
			}
		}
	}
	return offers
}

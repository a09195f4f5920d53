package sshaccess

import (
	"slices"
	"strings"
)

// takesValue lists the letters of ssh's options that take a value.
const takesValue = "BDEFIJLOPQRSWbceilmopw"

// option is one option of ssh, such as -v or -p 22. Without a letter, value is a word that is passed on as it is.
type option struct {
	letter byte
	value  string
}

func (o option) isOneOf(letters string) bool { return strings.IndexByte(letters, o.letter) >= 0 }

type options []option

// commandLine holds ssh's arguments. The operands are the destination and the remote command.
type commandLine struct {
	options  options
	operands []string
}

// parseCommandLine reads arguments as ssh does, which takes options after the destination too.
func parseCommandLine(args []string) (line commandLine) {
	for len(args) > 0 {
		switch {
		case args[0] == "--":
			line.operands = append(line.operands, args[1:]...)
			return line
		case isOption(args[0]):
			args = line.options.take(args)
		case line.operands == nil:
			line.operands, args = []string{args[0]}, args[1:]
		default:
			line.operands = append(line.operands, args...)
			return line
		}
	}
	return line
}

// parseOptions reads the arguments that Ansible puts before the destination.
// Other words stay in their places: ssh_executable may be a script with arguments of its own.
func parseOptions(args []string) (parsed options) {
	for len(args) > 0 {
		if isOption(args[0]) {
			args = parsed.take(args)
		} else {
			parsed, args = append(parsed, option{value: args[0]}), args[1:]
		}
	}
	return parsed
}

func isOption(arg string) bool { return len(arg) > 1 && arg[0] == '-' && arg[1] != '-' }

// take adds the options in args[0], and returns the arguments that are left.
func (o *options) take(args []string) []string {
	letters, rest := args[0][1:], args[1:]
	for i := range len(letters) {
		if !strings.Contains(takesValue, letters[i:i+1]) {
			*o = append(*o, option{letter: letters[i]})
			continue
		}
		value := letters[i+1:]
		if value == "" && len(rest) > 0 {
			value, rest = rest[0], rest[1:]
		}
		*o = append(*o, option{letters[i], value})
		break
	}
	return rest
}

// arguments spells the options so that a setting which is put before them takes precedence.
// That is ssh's rule for -o, but the last -S wins, and -J refuses to follow a ProxyCommand.
func (o options) arguments() []string {
	args := []string{}
	for _, option := range o {
		switch {
		case option.letter == 0:
			args = append(args, option.value)
		case option.letter == 'S':
			args = append(args, settings("ControlPath="+quoted(option.value))...)
		case option.letter == 'J':
			args = append(args, settings("ProxyJump="+option.value)...)
		case option.isOneOf(takesValue):
			args = append(args, "-"+string(option.letter), option.value)
		default:
			args = append(args, string([]byte{'-', option.letter}))
		}
	}
	return args
}

// copyArguments does for scp and sftp what arguments does for ssh. They share only -J with it.
func copyArguments(args []string) []string {
	spelled := []string{}
	for i := 0; i < len(args); i++ {
		jump, isJump := strings.CutPrefix(args[i], "-J")
		if !isJump {
			spelled = append(spelled, args[i])
			continue
		}
		if jump == "" && i+1 < len(args) {
			i++
			jump = args[i]
		}
		spelled = append(spelled, settings("ProxyJump="+jump)...)
	}
	return spelled
}

// only returns the options with one of these letters.
func (o options) only(letters string) options {
	return slices.DeleteFunc(slices.Clone(o), func(option option) bool { return !option.isOneOf(letters) })
}

func (o options) without(letters string) options {
	return slices.DeleteFunc(slices.Clone(o), func(option option) bool { return option.isOneOf(letters) })
}

func (o options) withoutSettings(names ...string) options {
	return slices.DeleteFunc(slices.Clone(o), func(option option) bool {
		name, _, _ := strings.Cut(option.value, "=")
		return option.letter == 'o' && slices.Contains(names, name)
	})
}

// settings makes arguments of texts such as "BatchMode=yes".
func settings(texts ...string) []string {
	var args []string
	for _, text := range texts {
		args = append(args, "-o", text)
	}
	return args
}

// quoted makes text one value of an ssh setting.
func quoted(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}

// proxyWords makes each text one word of a ProxyCommand.
func proxyWords(texts ...string) string {
	// ssh checks the quotes before the shell sees them, and takes a backslash for an escape even inside single ones.
	escape := strings.NewReplacer("'", `'\''`, `\`, `'\\'`, "%", "%%")
	words := make([]string, len(texts))
	for i, text := range texts {
		words[i] = "'" + escape.Replace(text) + "'"
	}
	return strings.Join(words, " ")
}

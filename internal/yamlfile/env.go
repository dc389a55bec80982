package yamlfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
)

// env holds the variables of a .env file.
type env map[string]string

var (
	envLine  = regexp.MustCompile(`^(?:export\s+)?([\w.-]+)\s*=\s*(?:"(.*?)"|'(.*?)'|(.*?))(?:\s+#.*)?$`)
	variable = regexp.MustCompile(`\$?\$\{[^}]*\}?`)
	nameOnly = regexp.MustCompile(`^\$\{(\w+)\}$`)
)

// readEnv takes each value literally. The usual libraries expand $ and \, which mangles passwords.
func readEnv(path string) (env, error) {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() {
		return nil, nil // a folder of this name is a Python environment
	}
	text, err := ReadText(path)
	if err != nil {
		return nil, &Error{File: path, Err: err}
	}
	vars := env{}
	// The file may serve other programs too, so a line that is not NAME=value is passed
	// over. A variable that is lost that way is reported where it is used.
	for _, line := range strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if m := envLine.FindStringSubmatch(strings.TrimSpace(line)); m != nil {
			vars[m[1]] = m[2] + m[3] + m[4]
		}
	}
	return vars, nil
}

// expand replaces each ${NAME} once; $${ stands for ${ itself.
func (e env) expand(text string) (string, error) {
	var err error
	text = variable.ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasPrefix(match, "$$") {
			return match[1:]
		}
		name := nameOnly.FindStringSubmatch(match)
		if name == nil {
			err = errors.New("write a variable as ${NAME}, or $${ for the characters ${")
			return ""
		}
		value, ok := os.LookupEnv(name[1])
		if !ok {
			if value, ok = e[name[1]]; !ok {
				err = fmt.Errorf("%s is not set, in the environment or in .env", match)
			}
		}
		return value
	})
	return text, err
}

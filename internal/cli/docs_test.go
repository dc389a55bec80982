package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/weir/weir/internal/testenv"
)

var (
	shellBlock = regexp.MustCompile("(?ms)^```sh\n(.*?)^```")
	// A command runs to the first line break outside quotes that no backslash or pipe continues.
	weirCommand = regexp.MustCompile(`(?m)^(?:weir|go run \./cmd/weir) ((?:[^'"\n\\|#]|'[^']*'|"(?:[^"\\]|\\.)*"|\\\n|\|\n?)*)`)
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
)

// shim runs a command on the demo for real. One that needs a model, a database or a
// user at hand only has its subcommand and flags checked.
const shim = `set -eo pipefail
weir() {
  case " $* " in
    " serve "* | " mcp "* | " eval "* | *" --model "*) "$WEIR" "$@" --help ;;
    *" --demo "*) "$WEIR" "$@" ;;
    *) "$WEIR" "$@" --help ;;
  esac
}
weir `

func manual(t *testing.T) map[string]string {
	paths, _ := filepath.Glob(filepath.Join(testenv.Root(), "docs", "*.md"))
	pages := map[string]string{}
	for _, path := range append(paths, filepath.Join(testenv.Root(), "README.md")) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[path] = string(text)
	}
	return pages
}

func TestTheManualsCommandsRun(t *testing.T) {
	bash, ran := testenv.Tool(t, "bash"), 0
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for path, page := range manual(t) {
		dir := t.TempDir()
		for _, block := range shellBlock.FindAllStringSubmatch(page, -1) {
			for _, found := range weirCommand.FindAllStringSubmatch(block[1], -1) {
				cmd := exec.CommandContext(t.Context(), bash, "-c", shim+found[1])
				cmd.Dir, cmd.Env = dir, []string{"WEIR=" + self, "WEIR_TEST_AS_COMMAND=1", "HOME=" + dir, "PATH="}
				if out, err := cmd.CombinedOutput(); err != nil {
					t.Errorf("%s: %s\n%v: %s", filepath.Base(path), found[0], err, out)
				}
				ran++
			}
		}
	}
	if ran < 15 {
		t.Errorf("only %d commands were found", ran)
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages := manual(t)
	for path, page := range pages {
		for _, found := range link.FindAllStringSubmatch(page, -1) {
			target := path
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(path), found[1])
			}
			heading := regexp.MustCompile("(?im)^#+ \\W*" + strings.ReplaceAll(regexp.QuoteMeta(found[2]), "-", `\W+`) + `\W*$`)
			if _, err := os.Stat(target); err != nil || found[2] != "" && !heading.MatchString(pages[target]) {
				t.Errorf("%s: %s", filepath.Base(path), found[0])
			}
		}
	}
}

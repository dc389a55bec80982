package testenv

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

const nobody = 65534

// ServerDir makes a temporary folder that an Unprivileged command can write in.
func ServerDir() (string, error) {
	dir, err := os.MkdirTemp("", "weir-test-")
	if err == nil && os.Geteuid() == 0 {
		err = os.Chown(dir, nobody, nobody)
	}
	return dir, err
}

// Unprivileged is a command that runs in dir, and not as root, which database servers refuse.
func Unprivileged(dir, name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return cmd
}

// FreePort is a loopback port that nothing listened on a moment ago.
func FreePort() (int, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return l.Addr().(*net.TCPAddr).Port, l.Close()
}

// Daemon is a server that cannot outlive the test process.
type Daemon struct {
	dir  string
	pipe *os.File
	done chan struct{}
}

// watchdog runs the server until it ends or our pipe is written to or closed. The
// kernel closes the pipe however we die, and only then is the folder removed.
const watchdog = `signal=$1; shift; exec 3<&0
"$@" >>log 2>&1 & server=$!
(read -r _ <&3 || touch orphan; kill -s "$signal" $server) & reader=$!
wait $server
if [ -e orphan ]; then rm -rf "$PWD"; else kill $reader; fi`

// StartDaemon runs a server in dir, a ServerDir. The signal, such as "QUIT", is what stops it.
func StartDaemon(dir, signal string, argv ...string) (*Daemon, error) {
	return startDaemon(Unprivileged(dir, "sh", append([]string{"-c", watchdog, "sh", signal}, argv...)...))
}

// StartOwnDaemon is StartDaemon as the test's own user, for a server that is installed under that user's home.
func StartOwnDaemon(dir, signal string, argv ...string) (*Daemon, error) {
	cmd := Unprivileged(dir, "sh", append([]string{"-c", watchdog, "sh", signal}, argv...)...)
	cmd.SysProcAttr.Credential = nil
	return startDaemon(cmd)
}

func startDaemon(cmd *exec.Cmd) (*Daemon, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }()
	cmd.Stdin = r
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	d := &Daemon{dir: cmd.Dir, pipe: w, done: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		_ = d.pipe.Close() // this use also keeps the collector from closing it sooner
		close(d.done)
	}()
	return d, nil
}

// Await polls until the server is ready. If it ends or takes minutes, the error has its log.
func (d *Daemon) Await(ready func() bool) error {
	for deadline := time.After(3 * time.Minute); !ready(); {
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-d.done:
		case <-deadline:
		}
		log, _ := os.ReadFile(filepath.Join(d.dir, "log"))
		return fmt.Errorf("the server did not start:\n%s", log)
	}
	return nil
}

// Stop ends the server and keeps its folder.
func (d *Daemon) Stop() {
	_, _ = d.pipe.WriteString("\n")
	<-d.done
}

// Listening reports whether a loopback port accepts connections.
func Listening(port int) bool {
	conn, err := net.Dial("tcp", "127.0.0.1:"+strconv.Itoa(port))
	return err == nil && conn.Close() == nil
}

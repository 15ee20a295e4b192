package canary

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const showsDetail = true

func procFile(pid int, name string) string {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name)) // it may be gone, or closed to us
	return string(data)
}

func pids() (all []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			all = append(all, pid)
		}
	}
	return all
}

func statusField(pid int, name string) string {
	_, rest, _ := strings.Cut(procFile(pid, "status"), "\n"+name+":")
	return append(strings.Fields(rest), "")[0]
}

func openedBy(pid int) []string {
	dir := fmt.Sprintf("/proc/%d/fd", pid)
	entries, _ := os.ReadDir(dir)
	var targets []string
	for _, entry := range entries {
		if target, err := os.Readlink(filepath.Join(dir, entry.Name())); err == nil {
			targets = append(targets, target)
		}
	}
	return targets
}

var noCore = regexp.MustCompile(`Max core file size +0 +0 `)

// inspect returns a process and its descendants.
func inspect(root int) (tree []process, _ error) {
	if procFile(root, "cmdline") == "" {
		return nil, os.ErrNotExist
	}
	children := map[string][]int{}
	for _, pid := range pids() {
		parent := statusField(pid, "PPid")
		children[parent] = append(children[parent], pid)
	}
	for queue := []int{root}; len(queue) > 0; queue = queue[1:] {
		pid := queue[0]
		queue = append(queue, children[strconv.Itoa(pid)]...)
		delete(children, strconv.Itoa(pid))
		p := process{arguments: strings.Split(procFile(pid, "cmdline"), "\x00"), files: openedBy(pid), dumpsCore: !noCore.MatchString(procFile(pid, "limits"))}
		if environ := procFile(pid, "environ"); environ != "" {
			p.environ = strings.Split(environ, "\x00")
		}
		// The kernel gives root the files of a process that is not dumpable.
		if info, err := os.Stat(fmt.Sprintf("/proc/%d/environ", pid)); err == nil && statusField(pid, "Uid") != "0" {
			p.exposed = strconv.Itoa(int(info.Sys().(*syscall.Stat_t).Uid)) == statusField(pid, "Uid")
			p.sealed = !p.exposed
		}
		tree = append(tree, p)
	}
	return tree, nil
}

// listener returns the one process that listens on the address's port, or 0.
func listener(address string) int {
	const listening = "0A"
	_, text, _ := net.SplitHostPort(address)
	port, _ := strconv.Atoi(text)
	var sockets []string
	for line := range strings.Lines(procFile(os.Getpid(), "net/tcp") + procFile(os.Getpid(), "net/tcp6")) {
		if f := strings.Fields(line); len(f) > 9 && f[3] == listening && strings.HasSuffix(f[1], fmt.Sprintf(":%04X", port)) {
			sockets = append(sockets, "socket:["+f[9]+"]")
		}
	}
	owners := slices.DeleteFunc(pids(), func(pid int) bool {
		return !slices.ContainsFunc(openedBy(pid), func(target string) bool { return slices.Contains(sockets, target) })
	})
	if len(owners) != 1 {
		return 0
	}
	return owners[0]
}

// isPublic reports whether path is a regular file that any user can reach and read.
func isPublic(path string) bool {
	path, err := filepath.Abs(path)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil || strings.HasPrefix(path, "/proc/") || strings.HasPrefix(path, "/sys/") {
		return false
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Mode()&0o004 == 0 {
		return false
	}
	for path != "/" {
		path = filepath.Dir(path)
		if info, err := os.Stat(path); err != nil || info.Mode()&0o001 == 0 {
			return false
		}
	}
	return true
}

// hiddenFrom reports whether a process is known not to see a file, as in a container or with a /tmp of its own.
func hiddenFrom(pid int, path string) bool {
	root := fmt.Sprintf("/proc/%d/root", pid)
	_, err := os.Stat(root)
	if err != nil {
		return false
	}
	_, err = os.Stat(root + path)
	return errors.Is(err, os.ErrNotExist)
}

// watchReads returns a function that ends the watch, and reports whether anything has read one of the files.
func watchReads(paths ...string) (wasRead func() bool, watching bool) {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return func() bool { return false }, false
	}
	for _, path := range paths {
		_, failure := unix.InotifyAddWatch(fd, path, unix.IN_ACCESS)
		err = errors.Join(err, failure)
	}
	return func() bool {
		defer unix.Close(fd)
		n, _ := unix.Read(fd, make([]byte, 4096))
		return n > 0
	}, err == nil
}

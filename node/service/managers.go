package service

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/xml"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
)

// A manager is one system's way to run one home's node at login.
type manager struct {
	name      string
	file      string // the service's definition
	render    func(program string) []byte
	available func() bool
	// Each is a list of commands, of which the last must succeed.
	enable, reload, start, disable [][]string
}

func (m *manager) installed() bool {
	_, err := os.Stat(m.file)
	return err == nil
}

// find returns this system's manager for a home, or nil.
func find(home string) *manager {
	userHome, err := os.UserHomeDir()
	if err != nil {
		return nil
	}
	if home, err = filepath.Abs(home); err != nil {
		return nil
	}
	name := "engrim"
	if home != filepath.Join(userHome, ".engrim") {
		sum := sha256.Sum256([]byte(home))
		name += "-" + hex.EncodeToString(sum[:4])
	}
	switch runtime.GOOS {
	case "linux":
		config, err := os.UserConfigDir()
		if err != nil {
			return nil
		}
		return systemd(name, home, userHome, config)
	case "darwin":
		return launchd(name, home, userHome, os.Getuid())
	case "windows":
		account, err := user.Current()
		if err != nil {
			return nil
		}
		return taskScheduler(name, home, account.Username)
	}
	return nil
}

func systemd(name, home, userHome, config string) *manager {
	unit := name + ".service"
	systemctl := func(args ...string) []string { return append([]string{"systemctl", "--user"}, args...) }
	quote := func(word string) string { return strings.ReplaceAll(strconv.Quote(word), "%", "%%") }
	return &manager{
		name: "systemd",
		file: filepath.Join(config, "systemd", "user", unit),
		render: func(program string) []byte {
			// systemd expands $ in arguments, but not in the program's path.
			return fmt.Appendf(nil, `[Unit]
Description=engrim node: syncs this user's memory

[Service]
ExecStart=%s --service --home %s
Restart=on-failure
RestartSec=10

[Install]
WantedBy=default.target
`, quote(program), strings.ReplaceAll(quote(home), "$", "$$"))
		},
		available: func() bool {
			// A manager that runs with another HOME would not see the unit.
			out, err := output(systemctl("show-environment"))
			for line := range strings.Lines(out) {
				if theirs, ok := strings.CutPrefix(strings.TrimSpace(line), "HOME="); ok && filepath.IsAbs(theirs) {
					return filepath.Clean(theirs) == filepath.Clean(userHome)
				}
			}
			return err == nil
		},
		enable:  [][]string{systemctl("daemon-reload"), systemctl("enable", unit)},
		reload:  [][]string{systemctl("daemon-reload")},
		start:   [][]string{systemctl("start", unit)},
		disable: [][]string{systemctl("disable", "--now", unit)},
	}
}

func launchd(name, home, userHome string, uid int) *manager {
	label, domain := "local."+name, fmt.Sprint("gui/", uid)
	file := filepath.Join(userHome, "Library", "LaunchAgents", label+".plist")
	bootstrap := []string{"launchctl", "bootstrap", domain, file}
	bootout := []string{"launchctl", "bootout", domain + "/" + label}
	return &manager{
		name: "launchd",
		file: file,
		render: func(program string) []byte {
			return fmt.Appendf(nil, `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>%s</string>
  <key>ProgramArguments</key>
  <array><string>%s</string><string>--service</string><string>--home</string><string>%s</string></array>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
</dict>
</plist>
`, label, escape(program), escape(home))
		},
		available: func() bool { return run([][]string{{"launchctl", "print", domain}}) == nil },
		enable:    [][]string{{"launchctl", "enable", domain + "/" + label}},
		// Loading it afresh also picks up a changed file.
		start:   [][]string{bootout, bootstrap},
		disable: [][]string{bootout},
	}
}

func taskScheduler(name, home, account string) *manager {
	file := filepath.Join(home, "service.xml")
	create := [][]string{{"schtasks", "/Create", "/F", "/TN", name, "/XML", file}}
	return &manager{
		name: "the task scheduler",
		file: file,
		render: func(program string) []byte {
			// A trigger for one user needs no administrator, which /SC ONLOGON does.
			// conhost keeps a console window from opening.
			text := fmt.Sprintf(`<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers><LogonTrigger><UserId>%[1]s</UserId></LogonTrigger></Triggers>
  <Principals><Principal id="user"><UserId>%[1]s</UserId><LogonType>InteractiveToken</LogonType></Principal></Principals>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <RestartOnFailure><Interval>PT1M</Interval><Count>10</Count></RestartOnFailure>
  </Settings>
  <Actions Context="user"><Exec>
    <Command>conhost.exe</Command>
    <Arguments>--headless "%s" --service --home "%s"</Arguments>
  </Exec></Actions>
</Task>
`, escape(account), escape(program), escape(home))
			data, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(text)) // replaces what it cannot encode
			return data
		},
		available: func() bool { return true },
		enable:    create,
		reload:    create,
		start:     [][]string{{"schtasks", "/Run", "/TN", name}},
		disable:   [][]string{{"schtasks", "/Delete", "/F", "/TN", name}},
	}
}

func escape(text string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(text)) // a Builder never fails
	return b.String()
}

// run runs the commands and returns the last one's error.
func run(commands [][]string) (err error) {
	for _, command := range commands {
		_, err = output(command)
	}
	return err
}

func output(command []string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	return string(out), err
}

package transport

import (
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"
)

//go:embed python/fast*.py worker/*.py
var files embed.FS

// Python holds, at its root, the modules that run inside ansible-playbook.
var Python fs.FS = must(fs.Sub(files, "python"))

// bootstrap is the first thing that a session is sent: boot.py after its length, then the sources that it loads.
func bootstrap() []byte {
	sources := map[string]string{}
	for _, entry := range must(files.ReadDir("worker")) {
		sources[strings.TrimSuffix(entry.Name(), ".py")] = string(must(files.ReadFile("worker/" + entry.Name())))
	}
	return fmt.Appendf(nil, "%d\n%s%s\n", len(sources["boot"]), sources["boot"], must(json.Marshal(sources)))
}

// must is for calls on embedded files, which only a broken build can fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

package ansible

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
)

// maxEventBytes is well over what the plugins send: they cut texts, and refuse large outputs.
const maxEventBytes = 32 << 20

// readEvents passes on each event of the Python plugins. It stops at the first that is damaged or out of sequence.
func readEvents(r io.Reader, take func(job.Event)) error {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(nil, maxEventBytes)
	for number := 1; scanner.Scan(); number++ {
		var event job.Event
		decoder := json.NewDecoder(bytes.NewReader(scanner.Bytes()))
		decoder.UseNumber()
		if err := decoder.Decode(&event); err != nil {
			return fmt.Errorf("cannot read an event from Ansible: %w", err)
		}
		if event.Number != number {
			return fmt.Errorf("an event from Ansible was lost: number %d came in place of number %d", event.Number, number)
		}
		take(event)
	}
	// The deadline is set only once Ansible has ended, for a pipe that something else still holds open.
	if err := scanner.Err(); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		return fmt.Errorf("cannot read an event from Ansible: %w", err)
	}
	return nil
}

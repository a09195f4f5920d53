package ansible

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
)

// maxEventBytes is well over what the plugins send: they cut texts, and refuse large outputs.
const maxEventBytes = 32 << 20

// readEvents passes on each event of the Python plugins. It stops at the first that is damaged or out of sequence.
func readEvents(r io.Reader, take func(event.Event)) error {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(nil, maxEventBytes)
	for number := 1; scanner.Scan(); number++ {
		var envelope event.Envelope
		if err := json.Unmarshal(scanner.Bytes(), &envelope); err != nil {
			return fmt.Errorf("cannot read an event from Ansible: %w", err)
		}
		e, err := envelope.Open(number)
		if err != nil {
			return fmt.Errorf("from Ansible, %w", err)
		}
		take(e)
	}
	// The deadline is set only once Ansible has ended, for a pipe that something else still holds open.
	if err := scanner.Err(); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		return fmt.Errorf("cannot read an event from Ansible: %w", err)
	}
	return nil
}

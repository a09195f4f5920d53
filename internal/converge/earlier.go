package converge

import (
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/secret"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/stored/packed"
)

// maxGivenBytes bounds what is kept of the hosts' outputs. Past it, the next run is on all hosts.
const maxGivenBytes = job.MaxOutputBytes

// earlier returns what any run or teardown takes over from those before it. previous is the configuration that state
// holds, whose secrets are the ones on the hosts now.
func (c Converger) earlier(last Record, previous, spec Spec) runner.Earlier {
	earlier := runner.Earlier{
		Pins: last.pins(), InventoryDir: c.inventoryDir(last, spec), Secrets: c.Runner.Secrets(previous.Run),
		HadWriteOnly: last.Memory.HadWriteOnly || previous.WriteOnlyVersion != nil,
	}
	for _, outputs := range last.Results.Outputs {
		for name, output := range outputs {
			if output.Sensitive {
				earlier.Secrets = append(earlier.Secrets, secret.InOutput(name, output.Value)...)
			}
		}
	}
	now := spec.Digests()
	for _, host := range last.Memory.Hosts {
		if host.Known && host.isOtherMachine(now) {
			earlier.NewMachines = append(earlier.NewMachines, host.Name)
		}
	}
	return earlier
}

// earlierOutputs returns the outputs of the last runs, by the host that gave them if state says so.
func (r Record) earlierOutputs() runner.EarlierOutputs {
	var given runner.Given
	if packed.Decode(r.Memory.Given, &given) == nil || len(r.Results.Outputs) == 0 {
		return runner.EarlierOutputs{Given: given}
	}
	return runner.EarlierOutputs{Combined: r.Results.Outputs}
}

// lacksGiven tells whether a run on some hosts could not work out the outputs that the hosts share.
func (r Record) lacksGiven() bool { return r.Memory.Given == nil && len(r.Results.Outputs[""]) > 0 }

func packGiven(given runner.Given) []byte {
	if len(given) == 0 {
		return nil
	}
	if encoded := packed.JSON(given); len(encoded) <= maxGivenBytes {
		return encoded
	}
	return nil
}

// followOutputs drops the outputs of the hosts that have left or are other machines, and renames the others.
func (h hostChanges) followOutputs(last Record) (given []byte, outputs runner.Outputs) {
	isSame := true
	nameNow := func(name string) string {
		if _, wasDeclared := h.before.ByName[name]; !wasDeclared {
			return name
		}
		return h.nameNow(name)
	}
	for name := range h.before.ByName {
		isSame = isSame && nameNow(name) == name
	}
	if isSame {
		return last.Memory.Given, last.Results.Outputs
	}
	outputs = runner.Outputs{}
	for name, own := range last.Results.Outputs {
		if now := nameNow(name); now != "" || name == "" {
			outputs[now] = own
		}
	}
	if earlier := last.earlierOutputs().Given; earlier != nil {
		given = packed.JSON(earlier.Renamed(nameNow))
	}
	return given, outputs
}

package provider

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/runner/report"
)

// hostMapFields are the fields of an entry of hosts: the arguments of ansible_host, whose name is the entry's key.
var hostMapFields = func() []string {
	fields := joined(hostAttributes(), attributes{"variables": nil})
	delete(fields, "name")
	return slices.Sorted(maps.Keys(fields))
}()

// host reads a host block, an ansible_host, or a plain object like one.
func (d *inventoryDecoder) host(n tfvalue.Node) {
	if n.Get("name").IsUnknown() {
		d.noteUnknownDeclaration()
	}
	d.namedHost(asString(n.Get("name")).String(inventory.CheckHostName), n)
}

// hostMap reads the argument hosts.
func (d *inventoryDecoder) hostMap(n tfvalue.Node) {
	entries, isMap := n.Value.(map[string]any)
	switch {
	case !isMap && n.IsSet() && !n.IsUnknown():
		n.Fail("Wrong shape",
			errors.New(`this must be a map of hosts by name, such as { web-1 = { address = "10.0.0.1" } }; `+
				"to make one from a list of names, write { for name in names : name => {} }"))
		return
	case entries["kind"] == kindHost || entries["kind"] == kindGroup || entries["kind"] == kindInventory:
		n.Fail("Wrong shape",
			errors.New("this is one whole resource, not a map of hosts by name; give it in inventory"))
		return
	}
	for name, entry := range n.Entries() {
		entry.Fail("Invalid key", inventory.CheckHostName(name))
		if checkHostEntry(name, entry) {
			d.namedHost(name, entry)
		}
	}
}

// checkHostEntry does for an entry of hosts what a schema does for a block. It tells whether the entry can be read.
func checkHostEntry(name string, n tfvalue.Node) bool {
	fields, isObject := n.Value.(map[string]any)
	switch {
	case n.IsUnknown():
		return true
	case !n.IsSet():
		// In Ansible's own inventories this declares a host, and in Terraform it usually leaves one out.
		n.Fail("Wrong shape", errors.New("this is null; write {} for a host without settings, "+
			"or leave the host out with an if clause in a for expression"))
		return false
	case !isObject:
		n.WrongShape(`an object, such as { address = "10.0.0.1" }`)
		return false
	}

	// Only a whole ansible_host may have an id. Anywhere else it is likely to be meant as instance_id.
	isResource := fields["kind"] == kindHost || n.Get("kind").IsUnknown()
	var others []string
	for field := range n.Entries() {
		fromResource := isResource && (field == "kind" || field == "id")
		if field != "name" && !fromResource && !slices.Contains(hostMapFields, field) {
			others = append(others, strconv.Quote(field))
		}
	}
	if len(others) > 0 {
		n.Fail("Wrong shape", fmt.Errorf("a host cannot have %s; its fields are %s, and its variables go in variables",
			report.List(others, 3), report.List(hostMapFields, len(hostMapFields))))
		return false
	}
	asString(n.NoRerun().Get("name")).String(func(other string) error {
		if other != name {
			return fmt.Errorf("the key is the host's name, but this says %q; make them equal, "+
				"for example with { for host in ansible_host.example : host.name => host }", other)
		}
		return nil
	})
	return true
}

// namedHost reads the fields of a host. Without a name, which is then unknown or wrong, it only checks them.
func (d *inventoryDecoder) namedHost(name string, n tfvalue.Node) {
	// A dynamic block's errors all point at the same line, so they name the host.
	named := func(check func(string) error) func(string) error {
		return func(value string) error {
			if err := check(value); err != nil {
				return fmt.Errorf("for the host %q, %w", name, err)
			}
			return nil
		}
	}
	noRerun := n.NoRerun()
	host := inventory.Host{
		Name:           name,
		Address:        asString(n.Get("address")).String(named(inventory.CheckAddress)),
		Port:           decodePort(n),
		InstanceID:     asString(n.Get("instance_id")).String(),
		Groups:         stringItems(n.Get("groups")).Strings(named(inventory.CheckGroupName)),
		Vars:           d.hostVars(name, n.Get("variables").Dynamic()),
		User:           asString(noRerun.Get("user")).String(named(inventory.CheckUser)),
		PrivateKey:     noRerun.Get("private_key").String(named(notBlank)),
		Password:       asString(noRerun.Get("password")).String(),
		BecomePassword: asString(noRerun.Get("become_password")).String(),
		HostKey:        noRerun.Get("host_key").String(named(checkHostKey)),
	}
	if _, seen := d.keys[host.PrivateKey]; !seen && host.PrivateKey != "" {
		d.keys[host.PrivateKey] = n.Get("private_key")
	}
	if name != "" {
		d.builder.Host(n.Place(), host)
		d.noteUnknownFields(name, n)
	}
}

func (d *inventoryDecoder) noteUnknownFields(host string, n tfvalue.Node) {
	unknown := func(fields ...string) bool {
		return slices.ContainsFunc(fields, func(field string) bool { return !tfvalue.Known(n.Get(field).Value) })
	}
	if unknown("address", "port", "instance_id", "groups") {
		d.unknownHosts[host] = true
	}
	if unknown("address", "port", "instance_id", "host_key") {
		d.unknownMachines[host] = true
	}
	d.unknownMembers = d.unknownMembers || unknown("groups")
}

// Terraform converts the arguments of a block to their types, but leaves the inside of a free-form value as written.
// The functions below convert in the same way, so that every spelling of a host gives the same host.

func asString(n tfvalue.Node) tfvalue.Node {
	n.Value = stringValue(n.Value)
	return n
}

func stringItems(n tfvalue.Node) tfvalue.Node {
	if items, isList := n.Value.([]any); isList {
		converted := make([]any, len(items))
		for i, item := range items {
			converted[i] = stringValue(item)
		}
		n.Value = converted
	}
	return n
}

func stringValue(value any) any {
	switch value.(type) {
	case json.Number, bool:
		return fmt.Sprint(value)
	}
	return value
}

func asNumber(n tfvalue.Node) tfvalue.Node {
	if text, isString := n.Value.(string); isString {
		n.Value = json.Number(strings.TrimSpace(text))
	}
	return n
}

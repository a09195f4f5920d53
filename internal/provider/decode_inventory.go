package provider

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/sshaccess"
)

// The values of the computed attribute kind.
const (
	kindHost      = "host"
	kindGroup     = "group"
	kindInventory = "inventory"
)

// inventoryDecoder gathers the declarations of a run or of an ansible_inventory, in whichever spelling.
type inventoryDecoder struct {
	builder     *inventory.Builder
	ignoredVars []string
	allowText   bool
	texts       []string
	// keys holds the private keys of hosts, each with the first place that gives it.
	keys map[string]tfvalue.Node
	// partial says that some declaration is unknown, so that the inventory as a whole cannot be checked.
	partial bool
}

func newInventoryDecoder(ignoredVars []string, allowText bool) *inventoryDecoder {
	return &inventoryDecoder{builder: inventory.NewBuilder(), ignoredVars: ignoredVars, allowText: allowText, keys: map[string]tfvalue.Node{}}
}

func (d *inventoryDecoder) decode(root tfvalue.Node) inventory.Inventory {
	d.declarations(root)
	inv, err := d.builder.Build()
	if joined, ok := err.(interface{ Unwrap() []error }); ok && !d.partial {
		for _, err := range joined.Unwrap() {
			root.Fail("Invalid inventory", err)
		}
	} else if !d.partial {
		root.Fail("Invalid inventory", err)
	}
	return inv
}

func (d *inventoryDecoder) declarations(n tfvalue.Node) {
	d.partial = d.partial || n.Get("host").IsUnknown()
	for _, host := range n.Get("host").Items() {
		d.host(host)
	}
	for _, group := range n.Get("group").Items() {
		d.group(group)
	}
	d.resources(n.Get("inventory").Dynamic(), false)
	for name, vars := range n.Get("host_vars").Dynamic().Entries() {
		d.builder.HostVars(vars.Place(), name, decodeVars(vars, d.ignoredVars))
	}
	for name, vars := range n.Get("group_vars").Dynamic().Entries() {
		vars.Fail("Invalid key", inventory.CheckGroupName(name))
		d.builder.GroupVars(vars.Place(), name, decodeVars(vars, d.ignoredVars))
	}
}

func (d *inventoryDecoder) resources(n tfvalue.Node, inMap bool) {
	switch value := n.Value.(type) {
	case nil:
	case tfvalue.Unknown:
		d.partial = true
		n.Any()
	case []any:
		for _, item := range n.Items() {
			d.resources(item, false)
		}
	case map[string]any:
		switch value["kind"] {
		case kindHost:
			checkFields(n, hostFields)
			d.host(n)
		case kindGroup:
			checkFields(n, groupFields)
			d.group(n)
		case kindInventory:
			d.declarations(n)
		default:
			for _, entry := range n.Entries() {
				d.resources(entry, true)
			}
		}
	case string:
		// A word in an object is a field of something that is not ours, though INI would take it for a host.
		if d.allowText && (!inMap || strings.ContainsAny(value, "\n{")) {
			d.texts = append(d.texts, n.Any().(string))
			return
		}
		d.wrongShape(n)
	default:
		d.wrongShape(n)
	}
}

var hostFields, groupFields = hostAttributes(), groupAttributes()

// checkFields does for a plain object what a schema does for a resource.
func checkFields(n tfvalue.Node, fields attributes) {
	if !n.Get("name").IsSet() {
		n.Fail("Wrong shape", errors.New("this has no name"))
	}
	for name, field := range n.Entries() {
		if fields[name] == nil && !slices.Contains([]string{"kind", "id", "variables"}, name) {
			field.Fail("Wrong shape", errors.New("there is no such field; a variable goes in variables"))
		}
	}
}

func (d *inventoryDecoder) wrongShape(n tfvalue.Node) {
	shape := "a whole ansible_host, ansible_group or ansible_inventory resource, or a list or a map of them"
	if d.allowText {
		shape += ", or an inventory's text (for an object in Ansible's own layout, use yamlencode())"
	}
	n.WrongShape(shape)
}

func (d *inventoryDecoder) host(n tfvalue.Node) {
	name, quiet := n.Get("name").String(inventory.CheckHostName), n.Quiet()
	// A dynamic block's errors all point at the same line, so they name the host.
	named := func(check func(string) error) func(string) error {
		return func(value string) error {
			if err := check(value); err != nil {
				return fmt.Errorf("for the host %q, %w", name, err)
			}
			return nil
		}
	}
	host := inventory.Host{
		Name:           name,
		Address:        n.Get("address").String(named(inventory.CheckAddress)),
		Port:           decodePort(n),
		InstanceID:     n.Get("instance_id").String(),
		Groups:         n.Get("groups").Strings(named(inventory.CheckGroupName)),
		Vars:           decodeVars(n.Get("variables").Dynamic(), d.ignoredVars),
		User:           quiet.Get("user").String(named(inventory.CheckUser)),
		PrivateKey:     quiet.Get("private_key").String(named(notBlank)),
		Password:       quiet.Get("password").String(),
		BecomePassword: quiet.Get("become_password").String(),
		HostKey:        quiet.Get("host_key").String(named(checkHostKey)),
	}
	if _, seen := d.keys[host.PrivateKey]; !seen && host.PrivateKey != "" {
		d.keys[host.PrivateKey] = n.Get("private_key")
	}
	if d.partial = d.partial || n.Get("name").IsUnknown(); name != "" {
		d.builder.Host(n.Place(), host)
	}
	d.partial = d.partial || !tfvalue.Known(map[string]any(host.Vars))
}

func (d *inventoryDecoder) group(n tfvalue.Node) {
	group := inventory.Group{Name: n.Get("name").String(inventory.CheckGroupName), Children: n.Get("children").Strings(inventory.CheckGroupName)}
	vars := decodeVars(n.Get("variables").Dynamic(), d.ignoredVars)
	if d.partial = d.partial || !tfvalue.Known(map[string]any(vars)); group.Name != "" {
		d.builder.Group(n.Place(), group)
		d.builder.GroupVars(n.Place(), group.Name, vars)
	}
}

func decodeVars(n tfvalue.Node, ignored []string) inventory.Vars {
	object, isObject := n.Value.(map[string]any)
	if _, isJinja := object[inventory.JinjaKey]; isJinja || !isObject && n.IsSet() && !n.IsUnknown() {
		n.WrongShape("an object of variables, such as { port = 8080 }")
		return nil
	}
	vars := inventory.Vars{}
	for name, value := range n.Entries() {
		if slices.Contains(ignored, name) {
			value = value.Quiet()
		}
		vars[name] = value.Any()
	}
	return vars
}

func decodePort(n tfvalue.Node) int { return n.Get("port").Int(1, 65535) }

func checkHostKey(text string) error {
	_, err := sshaccess.ParseHostKeys(text)
	return err
}

func notBlank(text string) error {
	if strings.TrimSpace(text) == "" {
		return errors.New("this is empty; give it a value, or set it to null")
	}
	return nil
}

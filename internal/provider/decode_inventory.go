package provider

import (
	"errors"
	"slices"
	"strings"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/inventory"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/secret/sshkeys"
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

	// unknownHosts holds the declared hosts of which a field or a variable that reruns is unknown.
	unknownHosts map[string]bool
	// unknownMachines holds the declared hosts whose address, port, instance_id or host_key is unknown.
	unknownMachines map[string]bool
	// unknownShared says that the set or order of hosts, a group, a group's variable that reruns, or inventory text is
	// unknown. An unknown declaration can add to any host, so the two maps are then not complete.
	unknownShared bool

	// unknownHostVars says that host_vars is unknown as a whole, and unknownMembers that some host's groups are.
	unknownHostVars, unknownMembers bool
	// partial says that some declaration is unknown, so that the inventory as a whole cannot be checked.
	partial bool
}

func newInventoryDecoder(ignoredVars []string, allowText bool) *inventoryDecoder {
	return &inventoryDecoder{
		builder: inventory.NewBuilder(), ignoredVars: ignoredVars, allowText: allowText,
		keys: map[string]tfvalue.Node{}, unknownHosts: map[string]bool{}, unknownMachines: map[string]bool{},
	}
}

func (d *inventoryDecoder) decode(root tfvalue.Node) inventory.Inventory {
	d.declarations(root)
	inv, err := d.builder.Build()
	if !d.partial {
		errs := []error{err}
		if joined, ok := err.(interface{ Unwrap() []error }); ok {
			errs = joined.Unwrap()
		}
		for _, err := range errs {
			root.Fail("Invalid inventory", err)
		}
	}
	if d.unknownHostVars {
		for _, host := range inv.Hosts {
			d.unknownHosts[host.Name] = true
		}
	}
	if d.unknownMembers && hasEmptyGroup(inv) {
		// A group is an input of its own only while it has no hosts, and this one may get some.
		d.unknownShared = true
	}
	return inv
}

func hasEmptyGroup(inv inventory.Inventory) bool {
	members := inv.Members()
	return slices.ContainsFunc(inv.Groups, func(group inventory.Group) bool {
		return len(group.Children) == 0 && len(members[group.Name]) == 0
	})
}

func (d *inventoryDecoder) declarations(n tfvalue.Node) {
	if n.Get("host").IsUnknown() || n.Get("hosts").IsUnknown() || n.Get("group").IsUnknown() {
		d.noteUnknownDeclaration()
	}
	for _, host := range n.Get("host").Items() {
		d.host(host)
	}
	d.hostMap(n.Get("hosts").Dynamic())
	for _, group := range n.Get("group").Items() {
		d.group(group)
	}
	d.resources(n.Get("inventory").Dynamic(), false)

	d.unknownHostVars = d.unknownHostVars || n.Get("host_vars").IsUnknown()
	for name, vars := range n.Get("host_vars").Dynamic().Entries() {
		d.builder.HostVars(vars.Place(), name, d.hostVars(name, vars))
	}
	d.unknownShared = d.unknownShared || n.Get("group_vars").IsUnknown()
	for name, vars := range n.Get("group_vars").Dynamic().Entries() {
		vars.Fail("Invalid key", inventory.CheckGroupName(name))
		d.builder.GroupVars(vars.Place(), name, d.groupVars(vars))
	}
}

// noteUnknownDeclaration records a value that may turn out to declare any hosts and groups.
func (d *inventoryDecoder) noteUnknownDeclaration() {
	d.partial = true
	d.unknownShared = true
}

func (d *inventoryDecoder) resources(n tfvalue.Node, inMap bool) {
	switch value := n.Value.(type) {
	case nil:
	case tfvalue.Unknown:
		d.noteUnknownDeclaration()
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

func (d *inventoryDecoder) group(n tfvalue.Node) {
	group := inventory.Group{
		Name:     asString(n.Get("name")).String(inventory.CheckGroupName),
		Children: stringItems(n.Get("children")).Strings(inventory.CheckGroupName),
	}
	vars := d.groupVars(n.Get("variables").Dynamic())
	if n.Get("name").IsUnknown() || !tfvalue.Known(n.Get("children").Value) {
		d.unknownShared = true
	}
	if group.Name != "" {
		d.builder.Group(n.Place(), group)
		d.builder.GroupVars(n.Place(), group.Name, vars)
	}
}

func (d *inventoryDecoder) hostVars(host string, n tfvalue.Node) inventory.Vars {
	vars, unknown := d.vars(n)
	if unknown && host != "" {
		d.unknownHosts[host] = true
	}
	return vars
}

func (d *inventoryDecoder) groupVars(n tfvalue.Node) inventory.Vars {
	vars, unknown := d.vars(n)
	d.unknownShared = d.unknownShared || unknown
	return vars
}

// vars reads variables, and tells whether one that reruns is unknown.
func (d *inventoryDecoder) vars(n tfvalue.Node) (vars inventory.Vars, unknown bool) {
	vars, unknown = decodeVars(n, d.ignoredVars), n.IsUnknown()
	for name, value := range vars {
		if !tfvalue.Known(value) {
			d.partial = true // It may turn out to equal the same variable in another declaration.
			unknown = unknown || !slices.Contains(d.ignoredVars, name)
		}
	}
	return vars, unknown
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
			value = value.NoRerun()
		}
		vars[name] = value.Any()
	}
	return vars
}

func decodePort(n tfvalue.Node) int { return asNumber(n.Get("port")).Int(1, 65535) }

func checkHostKey(text string) error {
	_, err := sshkeys.ParseHostKeys(text)
	return err
}

func notBlank(text string) error {
	if strings.TrimSpace(text) == "" {
		return errors.New("this is empty; give it a value, or set it to null")
	}
	return nil
}

package provider

import (
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge/tfcli"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
)

// fileArguments says where an ansible_run has paths and patterns: in a string or a list of strings, which is nil here,
// or in a block. These move with the checkout. Variables never do.
type fileArguments map[string]fileArguments

var runFileArguments = fileArguments{
	"playbook": nil, "working_dir": nil, "var_files": nil, "inventory_files": nil, "requirements_file": nil,
	"vault_password_file": nil, "watch": nil, "ignore_files": nil,
	"on_destroy": {"playbook": nil}, "on_host_removed": {"playbook": nil},
	"ssh":        {"private_key_file": nil, "bastion": {"private_key_file": nil}},
	"controller": {"files": nil, "kubeconfig": nil},
}

// replace returns an object in which each such argument is what choose makes of it. choose also gets the same argument
// of another object, which may be null.
func (f fileArguments) replace(
	object, other tftypes.Value, choose func(value, other tftypes.Value) tftypes.Value,
) tftypes.Value {
	if !isSet(object) {
		return object
	}
	attributes := maps.Clone(tfvalue.Attributes(object))
	others := map[string]tftypes.Value{}
	if isSet(other) {
		others = tfvalue.Attributes(other)
	}
	for name, block := range f {
		if block != nil {
			attributes[name] = block.replace(attributes[name], others[name], choose)
		} else if isSet(attributes[name]) && attributes[name].IsFullyKnown() {
			attributes[name] = choose(attributes[name], others[name])
		}
	}
	return tftypes.NewValue(object.Type(), attributes)
}

func isSet(value tftypes.Value) bool {
	return value.Type() != nil && value.IsKnown() && !value.IsNull()
}

// pathsIn returns the strings of one argument.
func pathsIn(argument tftypes.Value) []string {
	if !isSet(argument) {
		return nil
	}
	elements := []tftypes.Value{argument}
	if !argument.Type().Is(tftypes.String) {
		elements = tfvalue.Elements(argument)
	}
	texts := make([]string, len(elements))
	for i, element := range elements {
		texts[i], _ = tfvalue.Decode(element).(string) // The decoder refuses a null.
	}
	return texts
}

// moved returns a run whose stored paths are those of this checkout.
func (e *shared) moved(run tftypes.Value, anchors converge.Anchors) tftypes.Value {
	return runFileArguments.replace(run, tftypes.Value{}, func(argument, _ tftypes.Value) tftypes.Value {
		return e.movedArgument(argument, anchors)
	})
}

func (e *shared) movedArgument(argument tftypes.Value, anchors converge.Anchors) tftypes.Value {
	stored := pathsIn(argument)
	here := make([]string, len(stored))
	for i, path := range stored {
		here[i] = e.converger().Moved(anchors, path)
	}
	switch {
	case slices.Equal(here, stored):
		return argument
	case argument.Type().Is(tftypes.String):
		return tfvalue.Encode(argument.Type(), here[0])
	}
	return tfvalue.Encode(argument.Type(), here)
}

// onlyMoved tells whether a configured argument names the files that a stored one does in this checkout.
func (e *shared) onlyMoved(stored, configured tftypes.Value, anchors converge.Anchors) bool {
	return isSet(stored) && isSet(configured) && configured.IsFullyKnown() &&
		slices.EqualFunc(pathsIn(e.movedArgument(stored, anchors)), pathsIn(configured), e.converger().SamePath)
}

// withStoredPaths returns a plan that keeps the stored arguments whose files have only moved. So a move is no update,
// and a saved plan holds in another checkout, where Terraform works out abspath() anew.
func (e *shared) withStoredPaths(plan, state tftypes.Value, anchors converge.Anchors) tftypes.Value {
	return runFileArguments.replace(plan, state, func(configured, stored tftypes.Value) tftypes.Value {
		if e.onlyMoved(stored, configured, anchors) {
			return stored
		}
		return configured
	})
}

// inThisCheckout returns a plan with the paths that its run is to use. config is the configuration as it is now.
func (e *shared) inThisCheckout(plan, config tftypes.Value, anchors converge.Anchors) tftypes.Value {
	if tfcli.Current().AppliesSavedPlan {
		return e.moved(plan, anchors) // Its variables, too, are from where it was made.
	}
	return runFileArguments.replace(plan, config, func(planned, configured tftypes.Value) tftypes.Value {
		if e.onlyMoved(planned, configured, anchors) {
			return configured
		}
		return planned
	})
}

// anchor returns the anchors of the paths that are about to be stored. here is the same run in this checkout.
func (e *shared) anchor(spec converge.Spec, stored, here tftypes.Value) converge.Anchors {
	arguments := map[string]string{}
	runFileArguments.replace(stored, here, func(stored, here tftypes.Value) tftypes.Value {
		herePaths := pathsIn(here)
		for i, path := range pathsIn(stored) {
			arguments[path] = herePaths[i]
		}
		return stored
	})
	return e.converger().Anchor(spec, arguments)
}

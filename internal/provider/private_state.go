package provider

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/converge"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
)

// The keys of an ansible_run's private state.
const (
	// memoryKey holds a converge.Memory, and refreshKey a converge.Refresh.
	memoryKey  = "memory"
	refreshKey = "refresh"
	// postponedKey holds, by attribute, the results that the last apply could not show: see stable_outputs.go.
	postponedKey = "held"
)

// privateState is the framework's private state, whose type is internal.
type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

// priorRun is all that state holds of an ansible_run.
type priorRun struct {
	// runConfig and here have the paths of this checkout.
	*runConfig
	here tftypes.Value
	// record has the true results, with those that are postponed.
	record    converge.Record
	refresh   converge.Refresh
	postponed map[string]any
}

// decodePrior reads state. What a release once accepted is never refused, or it could not be destroyed.
func (e *shared) decodePrior(
	ctx context.Context, state tfsdk.State, private privateState,
) (priorRun, diag.Diagnostics) {
	var diags diag.Diagnostics
	get := func(key string) []byte {
		encoded, keyDiags := private.GetKey(ctx, key)
		diags.Append(keyDiags...)
		return encoded
	}
	var prior priorRun
	var postponedErr, refreshErr error
	if encoded := get(postponedKey); encoded != nil {
		decoder := json.NewDecoder(bytes.NewReader(encoded))
		decoder.UseNumber()
		postponedErr = decoder.Decode(&prior.postponed)
	}
	memory, memoryErr := converge.DecodeMemory(get(memoryKey))
	prior.here = e.moved(state.Raw, memory.Anchors)
	attributes := tfvalue.Decode(prior.here).(map[string]any)
	maps.Copy(attributes, prior.postponed)
	prior.runConfig, _ = decodeRun(attributes)
	prior.record = loadRecord(prior.root)
	prior.record.Memory = memory
	prior.record = e.converger().Converted(prior.record, prior.spec)
	prior.refresh, refreshErr = converge.DecodeRefresh(get(refreshKey))
	if err := errors.Join(memoryErr, refreshErr, postponedErr); err != nil {
		diags.AddError("Unreadable state", tfvalue.Sentence(err))
	}
	return prior, diags
}

// recordFor returns the record as it counts under a new configuration, which may have turned detect_drift off.
func (p priorRun) recordFor(config *runConfig) converge.Record {
	if !config.spec.DetectDrift && !p.refresh.DriftRequested {
		p.record.Drift = nil
	}
	return p.record
}

func savePrivate(
	ctx context.Context, private privateState, key string, encode func() ([]byte, error),
) diag.Diagnostics {
	encoded, err := encode()
	if err != nil {
		return diag.Diagnostics{diag.NewErrorDiagnostic("Cannot save state", tfvalue.Sentence(err))}
	}
	return private.SetKey(ctx, key, encoded)
}

func savePostponed(ctx context.Context, private privateState, postponed map[string]any) diag.Diagnostics {
	if len(postponed) == 0 {
		return private.SetKey(ctx, postponedKey, nil)
	}
	return savePrivate(ctx, private, postponedKey, func() ([]byte, error) { return json.Marshal(postponed) })
}

package provider

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/provider/tfvalue"
)

func TestControllerBlockErrorsNameTheAttributeAndTheRemedy(t *testing.T) {
	const cluster = `"image": "ee", "engine": "Kubernetes", `
	for fields, want := range map[string][2]string{
		`"engine": "podman"`:                   {"controller.image", "remove the controller block"},
		`"image": "--privileged"`:              {"controller.image", "controller.args"},
		`"image": "ee:1\n"`:                    {"controller.image", "not the name of an image"},
		`"image": "ee", "engine": "lxc"`:       {"controller.engine", "kubernetes"},
		`"image": "ee", "args": ["-it"]`:       {"controller.args[0]", "remove it"},
		`"image": "ee", "files": ["["]`:        {"controller.files[0]", "not closed"},
		`"image": "ee", "namespace": "n"`:      {"controller.namespace", `set engine = "kubernetes"`},
		cluster + `"kubeconfig": "a: 1\nb: 2"`: {"controller.kubeconfig", "give its path"},
		cluster + `"pod": "spec: {}"`:          {"controller.pod", "yamldecode"},
		cluster + `"pod": {"tolerations": []}`: {"controller.pod", "under metadata or spec"},

		cluster + `"pod": {"metadata": {"namespace": "n"}}`:             {"controller.pod", "set controller.namespace"},
		cluster + `"pod": {"spec": {"containers": [{"name": "main"}]}}`: {"controller.pod", `container is "ansible"`},
		cluster + `"pod": {"spec": {"containers": [{"image": "ee"}]}}`:  {"controller.pod", "set controller.image"},
	} {
		var config any
		if err := json.Unmarshal([]byte(`{"controller": {`+fields+`}}`), &config); err != nil {
			t.Fatal(err)
		}
		reader := new(tfvalue.Reader)
		decodeController(reader.Root(config).Get("controller"))
		if len(reader.Diagnostics) != 1 {
			t.Errorf("%s: %v", fields, reader.Diagnostics)
		} else if got := reader.Diagnostics[0].Detail(); !strings.Contains(got, want[0]) ||
			!strings.Contains(got, want[1]) {
			t.Errorf("%s: %q, want %q", fields, got, want)
		}
	}
}

func TestOnlyAnUnknownImageLeavesARunUndecided(t *testing.T) {
	for _, name := range []string{"image", "engine", "args", "files", "kubeconfig", "context", "namespace", "pod"} {
		block, reader := map[string]any{"image": "ee", "engine": "kubernetes", "namespace": "n"}, new(tfvalue.Reader)
		block[name] = tfvalue.Unknown{}
		decodeController(reader.Root(block))
		if reader.Unknown != (name == "image") || len(reader.Diagnostics) > 0 {
			t.Errorf("with an unknown %s: undecided %v, %v", name, reader.Unknown, reader.Diagnostics)
		}
	}
}

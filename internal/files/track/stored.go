package track

import (
	"encoding/json"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/disk"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/stored/packed"
)

// format is that of Files. The first had no number.
const format = 3

// Files is a record as state holds it. It is opened only when it is needed, since most calls have no use for it.
type Files struct{ json.RawMessage }

// envelope is the JSON of Files. The earlier formats had their fields in place of Packed.
type envelope struct {
	Format int `json:"format"`
	// Packed holds a packedRecord.
	Packed []byte `json:"packed"`
}

// packedRecord is a record whose paths are keys, from package paths. Paths is split into columns, which compress to
// half of what rows do.
type packedRecord struct {
	record
	Keys     []string `json:"keys,omitempty"`
	Contents []string `json:"contents,omitempty"`
	Entries  []Entry  `json:"entries,omitempty"`
	// NeighbourOf is where Terraform's directory was, if some path is its neighbour.
	NeighbourOf string `json:"neighbour_of,omitempty"`
}

func (r record) stored(layout Layout) Files {
	var flat packedRecord
	flat.record = r.renamed(func(path string) string {
		if flat.NeighbourOf == "" && layout.IsNeighbour(path) {
			flat.NeighbourOf = layout.OutsideKey(layout.Terraform)
		}
		return layout.Key(path)
	})
	flat.Keys = sortedKeys(flat.Paths)
	for _, key := range flat.Keys {
		entry := flat.Paths[key]
		flat.Contents = append(flat.Contents, entry.Content)
		entry.Content = ""
		flat.Entries = append(flat.Entries, entry)
	}
	flat.Paths = nil

	encoded, _ := json.Marshal(envelope{Format: format, Packed: packed.JSON(flat)}) // It is plain data.
	return Files{encoded}
}

// open returns the record with the paths that its keys name now.
func (f Files) open(layout Layout) record {
	var outer envelope
	if len(f.RawMessage) == 0 {
		return record{}
	}
	if json.Unmarshal(f.RawMessage, &outer) != nil {
		return unknownRecord(layout)
	}
	if outer.Format < format {
		return convert(f.RawMessage, layout)
	}
	var flat packedRecord
	err := packed.Decode(outer.Packed, &flat)
	if err != nil || len(flat.Contents) != len(flat.Keys) || len(flat.Entries) != len(flat.Keys) {
		return unknownRecord(layout)
	}
	flat.Paths = make(map[string]Entry, len(flat.Keys))
	for i, key := range flat.Keys {
		flat.Entries[i].Content = flat.Contents[i]
		flat.Paths[key] = flat.Entries[i]
	}
	return flat.renamed(func(key string) string {
		path := layout.Locate(key)
		if flat.NeighbourOf != "" && paths.IsOutsideKey(key) {
			return layout.Neighbour(layout.Locate(flat.NeighbourOf), path)
		}
		return path
	})
}

// unknownRecord stands for files of which nothing is known. It plans a run.
func unknownRecord(layout Layout) record {
	return record{Named: digests{"playbook": disk.Stale}, WorkingDir: layout.Working}
}

// Converted returns the files in today's format. The layout is that of the arguments which state holds.
func (f Files) Converted(layout func() Layout) Files {
	var outer struct{ Format int }
	if json.Unmarshal(f.RawMessage, &outer) != nil || outer.Format == format {
		return f
	}
	l := layout()
	return f.open(l).stored(l)
}

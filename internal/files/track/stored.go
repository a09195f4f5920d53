package track

import (
	"bytes"
	"compress/gzip"
	"encoding/json"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/disk"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/files/paths"
)

// format is that of Files. The first had no number.
const format = 3

// Files is a record as state holds it. It is opened only when it is needed, since most calls have no use for it.
type Files struct{ json.RawMessage }

// envelope is the JSON of Files. The earlier formats had their fields in place of Packed.
type envelope struct {
	Format int `json:"format"`
	// Packed is the JSON of a packedRecord, compressed with gzip. Terraform and the framework each put private state
	// into Base64 once more, so every byte here takes more than two in state.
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
	var packed packedRecord
	packed.record = r.renamed(func(path string) string {
		if packed.NeighbourOf == "" && layout.IsNeighbour(path) {
			packed.NeighbourOf = layout.OutsideKey(layout.Terraform)
		}
		return layout.Key(path)
	})
	packed.Keys = sortedKeys(packed.Paths)
	for _, key := range packed.Keys {
		entry := packed.Paths[key]
		packed.Contents = append(packed.Contents, entry.Content)
		entry.Content = ""
		packed.Entries = append(packed.Entries, entry)
	}
	packed.Paths = nil

	// None of this can fail: the data is plain, and it is written to memory.
	var compressed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&compressed, gzip.BestCompression)
	_ = json.NewEncoder(writer).Encode(packed)
	_ = writer.Close()
	encoded, _ := json.Marshal(envelope{Format: format, Packed: compressed.Bytes()})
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
	var packed packedRecord
	reader, err := gzip.NewReader(bytes.NewReader(outer.Packed))
	if err == nil {
		err = json.NewDecoder(reader).Decode(&packed)
	}
	if err != nil || len(packed.Contents) != len(packed.Keys) || len(packed.Entries) != len(packed.Keys) {
		return unknownRecord(layout)
	}
	packed.Paths = make(map[string]Entry, len(packed.Keys))
	for i, key := range packed.Keys {
		packed.Entries[i].Content = packed.Contents[i]
		packed.Paths[key] = packed.Entries[i]
	}
	return packed.renamed(func(key string) string {
		path := layout.Locate(key)
		if packed.NeighbourOf != "" && paths.IsOutsideKey(key) {
			return layout.Neighbour(layout.Locate(packed.NeighbourOf), path)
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

// Package packed keeps bulky values in private state. Terraform and the framework each put that into Base64, so every
// byte of it takes almost two in the state file.
package packed

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
)

// JSON returns a value's JSON, compressed with gzip. The value must be plain data.
func JSON(value any) []byte {
	// None of this can fail: it is written to memory.
	var compressed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&compressed, gzip.BestCompression)
	_ = json.NewEncoder(writer).Encode(value)
	_ = writer.Close()
	return compressed.Bytes()
}

// Decode reads what JSON wrote.
func Decode(compressed []byte, into any) error {
	reader, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return err
	}
	return json.NewDecoder(reader).Decode(into)
}

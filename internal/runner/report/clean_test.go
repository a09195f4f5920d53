package report

import (
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/terraformprovideransible/terraform-provider-ansible/internal/job/event"
	"github.com/terraformprovideransible/terraform-provider-ansible/internal/secret"
)

// uncleaned lists the fields that hold no text for people: names that Ansible or we chose, keys, and the secrets
// themselves.
var uncleaned = regexp.MustCompile(`\.Task\.ID$|\.Handlers\.(Play|Handler|Task)$|^(Secret|Decrypted|Registered|Plaintext)\.|` +
	`^(Started\.Version|TaskEnded\.(Action|Status)|Output\.(Step|Name)|OutputFile\.(Name|Content)|LoggedIn\.Pins|` +
	`LogLine\.Stream|FilesUsed\.Uses|TiesFound\.Ties\.(Name|Reach)|ListedPlay\.|` +
	// State knows the inventory's hosts by their names.
	`(PlaybookStarted|ListedHosts)\.)`)

// eachText calls visit for every string in a value, and first gives each empty list one item.
func eachText(value reflect.Value, place string, visit func(place string, text reflect.Value)) {
	switch value.Kind() {
	case reflect.String:
		visit(place, value)
	case reflect.Slice:
		if value.Len() == 0 {
			value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		}
		eachText(value.Index(0), place, visit)
	case reflect.Struct:
		for i := range value.NumField() {
			eachText(value.Field(i), place+"."+value.Type().Field(i).Name, visit)
		}
	default:
	}
}

func TestClean_masksEveryTextOfEveryKindOfEvent(t *testing.T) {
	for _, kind := range event.Kinds {
		r, e := new(Reporter), reflect.New(reflect.TypeOf(kind)).Elem()
		r.Secrets.Add(secret.Value{Text: "hunter2-long"})
		eachText(e, "", func(_ string, text reflect.Value) { text.SetString("a hunter2-long") })
		e.Set(reflect.ValueOf(r.clean(e.Interface().(event.Event))))
		eachText(e, e.Type().Name(), func(place string, text reflect.Value) {
			if strings.Contains(text.String(), "hunter2") && !uncleaned.MatchString(place) {
				t.Errorf("%s is not masked", place)
			}
		})
	}
}

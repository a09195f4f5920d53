package acceptance

import (
	"path/filepath"
	"testing"
)

// CI systems want every cache inside the checkout.
func TestAccCache_inTheProjectNeverCountsAndMayBeDamaged(t *testing.T) {
	p := newProject(t, "web-1")
	p.env = []string{"XDG_CACHE_HOME=" + p.path("cache")}
	p.write("site.yml", play(`{shell: 'echo ran >> "$LAB_DIR/runs"'}`))
	p.site(`watch = ["**"]`)
	p.apply()
	entries, _ := filepath.Glob(p.path("cache/terraform-provider-ansible/prepared/*"))
	if len(entries) == 0 {
		t.Fatal("the cache is empty")
	}
	for _, entry := range entries {
		content := p.read(entry)
		p.write(entry, content[:len(content)/2])
	}
	p.planEmpty()
	p.apply("-replace=" + site)
	p.wantRunCount("web-1", 2)
	p.remove("cache")
	p.planEmpty()
}

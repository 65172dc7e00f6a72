package report

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
)

//go:embed page
var assets embed.FS

// A page is what the template shows.
type page struct {
	Title, Command string
	Verdict        verdict
	Figures        []figure
	Warnings       []string

	Differences []differenceView
	Changes     []changeView

	Targets  []targetView
	Crashes  []*crashGroup
	Gaps     []gapGroup
	Chart    *chart
	Files    []share // the coverage of each
	Remark   string  // on what that is the coverage of
	Blockers []blockerView
	Dead     []deadView
	Code     *codeData // nil if there is no program to show

	Forks, Solving, Endings []share

	Cases     []caseView
	Omissions []string
	Sources   []string
}

// render returns the page. Its policy lets only its own style and script in, and nothing out.
func (p *page) render() ([]byte, error) {
	layout, err := template.New("page.html").Funcs(template.FuncMap{"plural": plural[int], "count": count[uint64]}).ParseFS(assets, "page/page.html")
	if err != nil {
		return nil, err
	}
	style, script := asset("page.css"), asset("page.js")+asset("table.js")+asset("graph.js")+asset("viewer.js")
	var out bytes.Buffer
	err = layout.Execute(&out, struct {
		*page
		Policy string
		Style  template.CSS
		Script template.JS
	}{
		p,
		fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'", hashOf(style), hashOf(script)),
		template.CSS(style), template.JS(script),
	})
	return out.Bytes(), err
}

func asset(name string) string {
	data, _ := assets.ReadFile("page/" + name) // they are all embedded
	return string(data)
}

func hashOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

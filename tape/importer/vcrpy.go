package importer

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

var vcrpy = format{
	name: "vcrpy",
	matches: func(s *source) bool {
		return s.tree.get("interactions").is(yaml.SequenceNode) || s.tree.item(0).get("request").exists() ||
			s.tree.get("requests").exists() && s.tree.get("responses").exists()
	},
	read: func(s *source, r *recording) error {
		for _, pair := range vcrpyPairs(s.tree) {
			x, err := r.interaction(pair[0], pair[1])
			if err != nil {
				return err
			}
			x.request.body, x.reply.body = vcrpyBody(pair[0]), vcrpyBody(pair[1])
		}
		return nil
	},
}

// vcrpyPairs lists requests with their responses. Early cassettes are a bare
// list, and LangChain's keep the two sides in a list each.
func vcrpyPairs(root node) (pairs [][2]node) {
	for _, item := range append(root.get("interactions").items(), root.items()...) {
		pairs = append(pairs, [2]node{item.get("request"), item.get("response")})
	}
	for i, request := range root.get("requests").items() {
		pairs = append(pairs, [2]node{request, root.get("responses").item(i)})
	}
	return pairs
}

func vcrpyBody(side node) []byte {
	if parsed := side.get("parsed_body"); parsed.exists() {
		return parsed.appendJSON(nil)
	}
	return pythonBytes(side.get("body", "content"))
}

// pythonBytes reads whatever an HTTP client was handed as a body.
func pythonBytes(body node) []byte {
	switch {
	case body.is(yaml.SequenceNode): // chunks
		var data []byte
		for _, chunk := range body.items() {
			data = append(data, pythonBytes(chunk)...)
		}
		return data
	case !body.is(yaml.MappingNode):
		return []byte(body.text())
	case strings.HasSuffix(body.yaml.Tag, "BytesIO"):
		return []byte(body.get("state").text())
	case body.get("base64_string").exists():
		return unbase64(body.get("base64_string").text())
	case body.get("string").yaml != nil:
		return pythonBytes(body.get("string"))
	case len(body.yaml.Content) == 0:
		return nil
	default: // aiohttp's json=
		return body.appendJSON(nil)
	}
}

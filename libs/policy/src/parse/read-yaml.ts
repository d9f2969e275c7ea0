import { isAlias, parseDocument, visit, type Alias, type ErrorCode, type Node } from 'yaml';
import { PolicyMistake, YamlNode } from './yaml-node';

/** The library's words for these speak to programmers who call it. */
const SYNTAX_ADVICE: Partial<Record<ErrorCode, string>> = {
  MULTIPLE_DOCS: 'a file holds one policy; remove this "---" and what follows it',
  RESOURCE_EXHAUSTION: 'the YAML is nested too deeply',
  TAB_AS_INDENT: 'YAML is indented with spaces; replace the tabs',
  BLOCK_AS_IMPLICIT_KEY: 'check the indentation here, and put quotes around text that holds ": "',
};

/** The root of a YAML text that is well formed, has no tags, and whose aliases all resolve. */
export function readYaml(text: string): YamlNode {
  // The failsafe schema leaves every scalar as text, so that no amount passes through a float.
  // The library's search for repeated keys is quadratic; `YamlNode` does its own.
  const document = parseDocument(text, {
    schema: 'failsafe',
    uniqueKeys: false,
    prettyErrors: false,
  });
  const [error] = document.errors;
  if (error) throw new PolicyMistake(SYNTAX_ADVICE[error.code] ?? error.message, error.pos[0]);

  const anchors = new Map<string, Node>();
  const aliasTargets = new Map<Alias, Node>();
  visit(document, {
    Node(_, node) {
      const offset = node.range?.[0] ?? 0;
      if (node.tag) throw new PolicyMistake('YAML tags are not allowed; remove the tag', offset);
      if (isAlias(node)) {
        const target = anchors.get(node.source);
        if (!target) throw new PolicyMistake('no anchor comes before this alias', offset);
        aliasTargets.set(node, target);
      } else if (node.anchor) {
        anchors.set(node.anchor, node);
      }
    },
  });
  return new YamlNode({ aliasTargets, nodesRead: 0 }, document.contents, '', 0);
}

const SMALL_SPEND_RULE = `  - id: allow_small_spend
    effect: allow
    reason: Calls of up to 5.00 need no approval
    when:
      op: lte
      field: amount
      value:
        money: "5.00"
`;

const MODEL_CALL_RULE = `  - id: allow_model_calls
    effect: allow
    reason: Model calls need no approval while the budget lasts
    when:
      op: eq
      field: capability
      value:
        string: "capability:model:call"
`;

/**
 * What a new installation begins with: allow up to 5.00 a call, and ask a person above that. A model
 * call is judged by its worst cost, often far above its real one, so only the budget limits those.
 */
export const STARTER_POLICY_YAML = `id: starter
version: "1"
default_effect: needs_approval
rules:
${SMALL_SPEND_RULE}${MODEL_CALL_RULE}`;

/** A first policy to edit, which explains the language in its comments. */
export const POLICY_TEMPLATE = `# Check this file with "hubu policy validate", then put it to work with "hubu policy apply".
# A policy decides single requests. Budgets cap the total, whatever it says.

# Applying a changed file with the same id makes a new revision of the same policy.
id: my-policy
# Your own label. Hubu numbers the revisions itself.
version: "1"
# What happens when no rule matches: allow, needs_approval or deny.
default_effect: needs_approval

# Every rule runs, in no order. deny beats needs_approval, which beats allow.
#
#   op                      its keys
#   all, any                conditions
#   not                     condition
#   eq, neq                 field, value
#   gt, gte, lt, lte        field (amount only), value
#   in                      field, values
#   exists                  field
#
#   field                   its value
#   amount                  { money: "5.00" }, in quotes, or { money_cents: 500 }
#   currency                { currency: usd }
#   agent_id                { agent_id: agt_... }
#   provider, executor,
#   capability,
#   billing_merchant        { string: <an id from the scope catalog> }
#   merchant, category,
#   model, image_size       { string: <text> }
#   model_price             { string: known }, or provisional for a model call
#                           that is charged at a cautious guess
#
# A test of a field that the request leaves out is false, even with neq.
# So restrict such fields with allow rules: a deny rule would not fire.
rules:
${SMALL_SPEND_RULE}
${MODEL_CALL_RULE}
  - id: deny_large_spend
    effect: deny
    reason: No single call may cost more than 100.00
    when:
      op: gt
      field: amount
      value:
        money: "100.00"

  # - id: deny_unpriced_models
  #   effect: deny
  #   reason: This model has no known price yet
  #   when: { op: eq, field: model_price, value: { string: provisional } }

  # - id: allow_gemini_images
  #   effect: allow
  #   reason: Gemini images of up to 20.00 need no approval
  #   when:
  #     op: all
  #     conditions:
  #       - { op: eq, field: provider, value: { string: "provider:google:gemini-developer" } }
  #       - { op: lte, field: amount, value: { money: "20.00" } }
`;

/**
 * What a client may call unasked: enough to find what is on sale, buy it and read the result, which
 * the agent's policy and budget govern. Rules give each name whole, since a pattern could match a
 * mounted tool. No gated tool belongs here: with a token that trusts the client's approval, the
 * client's prompt is the gate.
 */
export const APPROVED_TOOLS = [
  'start_here',
  'hubu_unified_capabilities',
  'hubu_list_budgets',
  'hubu_show_policy',
  'gongbu_list_execution_targets',

  'hubu_submit_governed_execution',
  'hubu_authorize_spend',
  'hubu_submit_spend',
  'gongbu_create_execution',
  'hubu_resume_operation',

  'hubu_operation_status',
  'hubu_get_spend_approval',
  'hubu_list_authorization_records',
  'hubu_get_authorization_record',
  'hubu_list_ledger',
  'gongbu_get_execution',
  'gongbu_list_artifacts',
  'gongbu_get_artifact',
];

-- CreateSchema
CREATE SCHEMA IF NOT EXISTS "public";

-- CreateEnum
CREATE TYPE "CredentialKind" AS ENUM ('installation', 'owner', 'agent', 'executor', 'approval', 'reconciliation');

-- CreateEnum
CREATE TYPE "PolicyAction" AS ENUM ('applied', 'renamed', 'assigned', 'unassigned');

-- CreateEnum
CREATE TYPE "Currency" AS ENUM ('usd', 'usdc');

-- CreateEnum
CREATE TYPE "Interval" AS ENUM ('hour', 'day', 'week', 'month');

-- CreateEnum
CREATE TYPE "FreezeScope" AS ENUM ('owner', 'agent', 'pool');

-- CreateEnum
CREATE TYPE "AuthorizationState" AS ENUM ('needs_approval', 'denied', 'authorized', 'claimed', 'reconciliation_required', 'settled', 'released', 'expired');

-- CreateEnum
CREATE TYPE "DenialReason" AS ENUM ('policy', 'no_available_budget', 'insufficient_budget', 'budget_unavailable');

-- CreateEnum
CREATE TYPE "ApprovalStatus" AS ENUM ('pending', 'approved', 'denied', 'expired');

-- CreateEnum
CREATE TYPE "ReconciliationOutcome" AS ENUM ('vendor_billed', 'vendor_did_not_bill');

-- CreateEnum
CREATE TYPE "PostingKind" AS ENUM ('external_provider', 'wallet_payment', 'adjustment');

-- CreateEnum
CREATE TYPE "LedgerAccount" AS ENUM ('AgentSpendExpense', 'ExternallyBilledClearing', 'UserWalletCash');

-- CreateEnum
CREATE TYPE "CostBasis" AS ENUM ('provider_reported', 'catalog_usage', 'frozen_quote', 'estimate', 'legacy_unspecified');

-- CreateEnum
CREATE TYPE "WebhookFormat" AS ENUM ('standard', 'slack');

-- CreateTable
CREATE TABLE "Owner" (
    "id" TEXT NOT NULL,
    "username" TEXT,
    "displayName" TEXT NOT NULL,
    "email" TEXT,
    "createdAt" TIMESTAMP(3) NOT NULL,
    "policyId" TEXT,
    "policyAttachedAt" TIMESTAMP(3),
    "scopeCount" INTEGER NOT NULL,
    "frozenIds" TEXT,
    "webhookIds" TEXT,
    "sequence" BIGINT NOT NULL,
    "changedAt" TIMESTAMP(3) NOT NULL,
    "postingCount" BIGINT NOT NULL,
    "ledgerHead" TEXT NOT NULL,

    CONSTRAINT "Owner_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Document" (
    "id" TEXT NOT NULL,
    "json" TEXT NOT NULL,

    CONSTRAINT "Document_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Setting" (
    "name" TEXT NOT NULL,
    "value" TEXT NOT NULL,

    CONSTRAINT "Setting_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "Credential" (
    "id" TEXT NOT NULL,
    "ownerId" TEXT NOT NULL,
    "sequence" BIGINT NOT NULL,
    "kind" "CredentialKind" NOT NULL,
    "tokenHash" TEXT NOT NULL,
    "name" TEXT,
    "person" TEXT,
    "agentId" TEXT,
    "readOnly" BOOLEAN NOT NULL,
    "maySpend" BOOLEAN NOT NULL,
    "executorId" TEXT,
    "allOwners" BOOLEAN NOT NULL,
    "managed" BOOLEAN NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL,
    "createdBy" TEXT NOT NULL,
    "rotatedAt" TIMESTAMP(3),
    "revokedAt" TIMESTAMP(3),
    "revokedBy" TEXT,

    CONSTRAINT "Credential_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Agent" (
    "id" TEXT NOT NULL,
    "ownerId" TEXT NOT NULL,
    "sequence" BIGINT NOT NULL,
    "accountId" TEXT NOT NULL,
    "displayName" TEXT NOT NULL,
    "description" TEXT,
    "revision" INTEGER NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL,
    "poolIds" TEXT,
    "policyId" TEXT,
    "policyAttachedAt" TIMESTAMP(3),

    CONSTRAINT "Agent_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "AgentRevision" (
    "agentId" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,
    "ownerId" TEXT NOT NULL,
    "displayName" TEXT NOT NULL,
    "nameKey" TEXT NOT NULL,
    "fingerprint" TEXT NOT NULL,
    "documentId" TEXT NOT NULL,
    "actor" TEXT NOT NULL,
    "reason" TEXT,
    "createdAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "AgentRevision_pkey" PRIMARY KEY ("agentId","revision")
);

-- CreateTable
CREATE TABLE "AgentVersion" (
    "id" TEXT NOT NULL,
    "ownerId" TEXT NOT NULL,
    "agentId" TEXT NOT NULL,
    "fingerprint" TEXT NOT NULL,
    "documentId" TEXT NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "AgentVersion_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "AgentSession" (
    "id" TEXT NOT NULL,
    "ownerId" TEXT NOT NULL,
    "versionId" TEXT NOT NULL,
    "actor" TEXT NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "AgentSession_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Policy" (
    "id" TEXT NOT NULL,
    "ownerId" TEXT NOT NULL,
    "sequence" BIGINT NOT NULL,
    "declarativeKey" TEXT NOT NULL,
    "displayName" TEXT NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL,
    "updatedAt" TIMESTAMP(3) NOT NULL,
    "revision" INTEGER NOT NULL,
    "payloadHash" TEXT NOT NULL,
    "documentId" TEXT NOT NULL,

    CONSTRAINT "Policy_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "PolicyRevision" (
    "policyId" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,
    "ownerId" TEXT NOT NULL,
    "payloadHash" TEXT NOT NULL,
    "documentId" TEXT NOT NULL,
    "actor" TEXT NOT NULL,
    "source" TEXT NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "PolicyRevision_pkey" PRIMARY KEY ("policyId","revision")
);

-- CreateTable
CREATE TABLE "PolicyChange" (
    "policyId" TEXT NOT NULL,
    "sequence" BIGINT NOT NULL,
    "ownerId" TEXT NOT NULL,
    "action" "PolicyAction" NOT NULL,
    "oldHash" TEXT,
    "newHash" TEXT,
    "assignmentsDocumentId" TEXT NOT NULL,
    "actor" TEXT NOT NULL,
    "source" TEXT NOT NULL,
    "occurredAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "PolicyChange_pkey" PRIMARY KEY ("policyId","sequence")
);

-- CreateTable
CREATE TABLE "RegisteredScope" (
    "ownerId" TEXT NOT NULL,
    "sequence" BIGINT NOT NULL,
    "documentId" TEXT NOT NULL,

    CONSTRAINT "RegisteredScope_pkey" PRIMARY KEY ("ownerId","sequence")
);

-- CreateTable
CREATE TABLE "Budget" (
    "id" TEXT NOT NULL,
    "ownerId" TEXT NOT NULL,
    "sequence" BIGINT NOT NULL,
    "agentId" TEXT,
    "poolName" TEXT,
    "ancestorIds" TEXT,
    "currency" "Currency" NOT NULL,
    "startingAt" TIMESTAMP(3) NOT NULL,
    "endingBefore" TIMESTAMP(3),
    "every" "Interval",
    "timeZone" TEXT,
    "revokedAt" TIMESTAMP(3),
    "revokedBy" TEXT,
    "versionId" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,
    "limitUnits" BIGINT NOT NULL,

    CONSTRAINT "Budget_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "BudgetVersion" (
    "id" TEXT NOT NULL,
    "ownerId" TEXT NOT NULL,
    "budgetId" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,
    "predecessorId" TEXT,
    "limitUnits" BIGINT NOT NULL,
    "reason" TEXT,
    "actor" TEXT NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "BudgetVersion_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Balance" (
    "id" TEXT NOT NULL,
    "ownerId" TEXT NOT NULL,
    "budgetId" TEXT NOT NULL,
    "period" INTEGER NOT NULL,
    "baseUnits" BIGINT NOT NULL,
    "topUpUnits" BIGINT NOT NULL,
    "consumedUnits" BIGINT NOT NULL,
    "frozenUnits" BIGINT NOT NULL,
    "openHolds" INTEGER NOT NULL,
    "refusedAtUnits" BIGINT,

    CONSTRAINT "Balance_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "TopUp" (
    "budgetId" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "ownerId" TEXT NOT NULL,
    "balanceId" TEXT NOT NULL,
    "amountUnits" BIGINT NOT NULL,
    "reason" TEXT,
    "actor" TEXT NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "TopUp_pkey" PRIMARY KEY ("budgetId","key")
);

-- CreateTable
CREATE TABLE "Freeze" (
    "ownerId" TEXT NOT NULL,
    "sequence" BIGINT NOT NULL,
    "scope" "FreezeScope" NOT NULL,
    "subjectId" TEXT NOT NULL,
    "reason" TEXT,
    "frozenAt" TIMESTAMP(3) NOT NULL,
    "frozenBy" TEXT NOT NULL,
    "liftedAt" TIMESTAMP(3),
    "liftedBy" TEXT,

    CONSTRAINT "Freeze_pkey" PRIMARY KEY ("ownerId","sequence")
);

-- CreateTable
CREATE TABLE "SpendingTarget" (
    "id" TEXT NOT NULL,
    "ownerId" TEXT NOT NULL,
    "sequence" BIGINT NOT NULL,
    "amountUnits" BIGINT NOT NULL,
    "startingAt" TIMESTAMP(3) NOT NULL,
    "endingBefore" TIMESTAMP(3),
    "createdBy" TEXT NOT NULL,
    "revokedAt" TIMESTAMP(3),
    "revokedBy" TEXT,

    CONSTRAINT "SpendingTarget_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Authorization" (
    "id" TEXT NOT NULL,
    "ownerId" TEXT NOT NULL,
    "sequence" BIGINT NOT NULL,
    "agentId" TEXT NOT NULL,
    "accountId" TEXT NOT NULL,
    "operationKey" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,
    "state" "AuthorizationState" NOT NULL,
    "dueAt" TIMESTAMP(3),
    "createdAt" TIMESTAMP(3) NOT NULL,
    "actor" TEXT NOT NULL,
    "amountUnits" BIGINT NOT NULL,
    "currency" "Currency" NOT NULL,
    "currencyStated" BOOLEAN NOT NULL,
    "merchant" TEXT,
    "scopeDocumentId" TEXT,
    "category" TEXT,
    "taskId" TEXT,
    "reason" TEXT NOT NULL,
    "leaseProfile" TEXT NOT NULL,
    "rulingDocumentId" TEXT NOT NULL,
    "denialReason" "DenialReason",
    "obstacleDocumentId" TEXT,
    "approvalStatus" "ApprovalStatus",
    "approvalExpiresAt" TIMESTAMP(3),
    "resolvedAt" TIMESTAMP(3),
    "resolvedBy" TEXT,
    "tokenId" TEXT,
    "holdId" TEXT,
    "budgetVersionId" TEXT,
    "balanceIds" TEXT,
    "expiresAt" TIMESTAMP(3),
    "excessUnits" BIGINT NOT NULL,
    "claimId" TEXT,
    "claimedBy" TEXT,
    "claimedAt" TIMESTAMP(3),
    "claimExpiresAt" TIMESTAMP(3),
    "reportDocumentId" TEXT,
    "finalizedAt" TIMESTAMP(3),
    "settlementId" TEXT,
    "postingId" TEXT,
    "reconciliationOutcome" "ReconciliationOutcome",
    "providerReference" TEXT,
    "evidence" TEXT,
    "reconciledBy" TEXT,
    "outcomes" INTEGER NOT NULL,
    "earlierRevisionOutcomes" INTEGER NOT NULL,
    "operationStartedAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "Authorization_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Transition" (
    "ownerId" TEXT NOT NULL,
    "sequence" BIGINT NOT NULL,
    "agentId" TEXT NOT NULL,
    "authorizationId" TEXT NOT NULL,
    "outcomes" INTEGER NOT NULL,
    "earlierAttemptOutcomes" INTEGER NOT NULL,
    "earlierOperationOutcomes" INTEGER NOT NULL,
    "operationStartedAt" TIMESTAMP(3) NOT NULL,
    "occurredAt" TIMESTAMP(3) NOT NULL,
    "recordedAt" TIMESTAMP(3) NOT NULL,
    "amountUnits" BIGINT NOT NULL,
    "currency" "Currency" NOT NULL,
    "denialReason" "DenialReason",
    "hasScope" BOOLEAN NOT NULL,
    "budgetVersionId" TEXT,
    "limitUnits" BIGINT,
    "consumedUnits" BIGINT,
    "frozenUnits" BIGINT,

    CONSTRAINT "Transition_pkey" PRIMARY KEY ("ownerId","sequence")
);

-- CreateTable
CREATE TABLE "Posting" (
    "id" TEXT NOT NULL,
    "ownerId" TEXT NOT NULL,
    "position" BIGINT NOT NULL,
    "kind" "PostingKind" NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL,
    "agentId" TEXT NOT NULL,
    "accountId" TEXT NOT NULL,
    "budgetId" TEXT NOT NULL,
    "budgetVersionId" TEXT NOT NULL,
    "balanceIds" TEXT NOT NULL,
    "authorizationId" TEXT NOT NULL,
    "providerId" TEXT,
    "billingMerchantId" TEXT,
    "model" TEXT,
    "currency" "Currency" NOT NULL,
    "debitAccount" "LedgerAccount" NOT NULL,
    "creditAccount" "LedgerAccount" NOT NULL,
    "amountAtto" TEXT NOT NULL,
    "chargeUnits" BIGINT NOT NULL,
    "costAmount" BIGINT NOT NULL,
    "costScale" INTEGER NOT NULL,
    "costBasis" "CostBasis",
    "providerRequestId" TEXT,
    "artifactReference" TEXT,
    "priceDocumentId" TEXT,
    "inputTokens" BIGINT,
    "cacheReadTokens" BIGINT,
    "cacheWriteTokens" BIGINT,
    "outputTokens" BIGINT,
    "reasoningTokens" BIGINT,
    "originalId" TEXT,
    "previousId" TEXT,
    "correctionDocumentId" TEXT,
    "hash" TEXT NOT NULL,

    CONSTRAINT "Posting_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "LedgerRollup" (
    "streamId" TEXT NOT NULL,
    "position" BIGINT NOT NULL,
    "tally" TEXT NOT NULL,

    CONSTRAINT "LedgerRollup_pkey" PRIMARY KEY ("streamId")
);

-- CreateTable
CREATE TABLE "JournalBlock" (
    "streamId" TEXT NOT NULL,
    "afterSequence" BIGINT NOT NULL,
    "throughSequence" BIGINT NOT NULL,
    "outcomes" INTEGER NOT NULL,
    "oldestStartAt" TIMESTAMP(3) NOT NULL,
    "earliestAt" TIMESTAMP(3) NOT NULL,
    "latestAt" TIMESTAMP(3) NOT NULL,
    "reachMs" BIGINT NOT NULL,
    "tally" TEXT NOT NULL,

    CONSTRAINT "JournalBlock_pkey" PRIMARY KEY ("streamId","throughSequence")
);

-- CreateTable
CREATE TABLE "Webhook" (
    "id" TEXT NOT NULL,
    "ownerId" TEXT NOT NULL,
    "sequence" BIGINT NOT NULL,
    "host" TEXT NOT NULL,
    "format" "WebhookFormat" NOT NULL,
    "sealed" TEXT NOT NULL,
    "consoleUrl" TEXT,
    "createdAt" TIMESTAMP(3) NOT NULL,
    "createdBy" TEXT NOT NULL,
    "removedAt" TIMESTAMP(3),
    "lastDeliveredAt" TIMESTAMP(3),
    "lastError" TEXT,

    CONSTRAINT "Webhook_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Notification" (
    "id" TEXT NOT NULL,
    "webhookId" TEXT NOT NULL,
    "notice" TEXT NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL,
    "attempts" INTEGER NOT NULL,
    "dueAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "Notification_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "SpendCheckpoint" (
    "ownerId" TEXT NOT NULL,
    "position" BIGINT NOT NULL,
    "nextPosition" BIGINT NOT NULL,
    "agent" TEXT NOT NULL,
    "scope" TEXT NOT NULL,
    "pool" TEXT NOT NULL,

    CONSTRAINT "SpendCheckpoint_pkey" PRIMARY KEY ("ownerId","position")
);

-- CreateTable
CREATE TABLE "MonthClosing" (
    "ownerId" TEXT NOT NULL,
    "month" TEXT NOT NULL,
    "timeZone" TEXT NOT NULL,
    "after" BIGINT NOT NULL,
    "through" BIGINT NOT NULL,
    "invoices" TEXT NOT NULL,
    "closedAt" TIMESTAMP(3) NOT NULL,
    "closedBy" TEXT NOT NULL,
    "reopenedAt" TIMESTAMP(3),

    CONSTRAINT "MonthClosing_pkey" PRIMARY KEY ("ownerId","month")
);

-- CreateIndex
CREATE UNIQUE INDEX "Owner_username_key" ON "Owner"("username");

-- CreateIndex
CREATE UNIQUE INDEX "Credential_tokenHash_key" ON "Credential"("tokenHash");

-- CreateIndex
CREATE INDEX "Credential_ownerId_sequence_idx" ON "Credential"("ownerId", "sequence");

-- CreateIndex
CREATE UNIQUE INDEX "Agent_accountId_key" ON "Agent"("accountId");

-- CreateIndex
CREATE INDEX "Agent_ownerId_sequence_idx" ON "Agent"("ownerId", "sequence");

-- CreateIndex
CREATE INDEX "Agent_policyId_idx" ON "Agent"("policyId");

-- CreateIndex
CREATE INDEX "AgentRevision_ownerId_nameKey_idx" ON "AgentRevision"("ownerId", "nameKey");

-- CreateIndex
CREATE INDEX "AgentRevision_ownerId_fingerprint_idx" ON "AgentRevision"("ownerId", "fingerprint");

-- CreateIndex
CREATE UNIQUE INDEX "AgentVersion_agentId_fingerprint_key" ON "AgentVersion"("agentId", "fingerprint");

-- CreateIndex
CREATE INDEX "Policy_ownerId_sequence_idx" ON "Policy"("ownerId", "sequence");

-- CreateIndex
CREATE UNIQUE INDEX "Policy_ownerId_declarativeKey_key" ON "Policy"("ownerId", "declarativeKey");

-- CreateIndex
CREATE INDEX "Budget_ownerId_sequence_idx" ON "Budget"("ownerId", "sequence");

-- CreateIndex
CREATE INDEX "Budget_agentId_sequence_idx" ON "Budget"("agentId", "sequence");

-- CreateIndex
CREATE UNIQUE INDEX "BudgetVersion_budgetId_revision_key" ON "BudgetVersion"("budgetId", "revision");

-- CreateIndex
CREATE INDEX "Balance_budgetId_period_idx" ON "Balance"("budgetId", "period");

-- CreateIndex
CREATE INDEX "TopUp_balanceId_idx" ON "TopUp"("balanceId");

-- CreateIndex
CREATE INDEX "SpendingTarget_ownerId_sequence_idx" ON "SpendingTarget"("ownerId", "sequence");

-- CreateIndex
CREATE INDEX "Authorization_ownerId_state_sequence_idx" ON "Authorization"("ownerId", "state", "sequence");

-- CreateIndex
CREATE INDEX "Authorization_agentId_state_sequence_idx" ON "Authorization"("agentId", "state", "sequence");

-- CreateIndex
CREATE INDEX "Authorization_ownerId_dueAt_idx" ON "Authorization"("ownerId", "dueAt") WHERE ("dueAt" IS NOT NULL);

-- CreateIndex
CREATE UNIQUE INDEX "Authorization_agentId_operationKey_revision_key" ON "Authorization"("agentId", "operationKey", "revision");

-- CreateIndex
CREATE UNIQUE INDEX "Authorization_tokenId_key" ON "Authorization"("tokenId") WHERE ("tokenId" IS NOT NULL);

-- CreateIndex
CREATE UNIQUE INDEX "Authorization_claimId_key" ON "Authorization"("claimId") WHERE ("claimId" IS NOT NULL);

-- CreateIndex
CREATE INDEX "Transition_agentId_sequence_idx" ON "Transition"("agentId", "sequence");

-- CreateIndex
CREATE INDEX "Posting_agentId_position_idx" ON "Posting"("agentId", "position");

-- CreateIndex
CREATE INDEX "Posting_budgetId_position_idx" ON "Posting"("budgetId", "position");

-- CreateIndex
CREATE INDEX "Posting_originalId_idx" ON "Posting"("originalId") WHERE ("originalId" IS NOT NULL);

-- CreateIndex
CREATE INDEX "Posting_ownerId_kind_position_idx" ON "Posting"("ownerId", "kind", "position") WHERE ("kind" = 'wallet_payment');

-- CreateIndex
CREATE INDEX "Posting_agentId_kind_position_idx" ON "Posting"("agentId", "kind", "position") WHERE ("kind" = 'wallet_payment');

-- CreateIndex
CREATE UNIQUE INDEX "Posting_ownerId_position_key" ON "Posting"("ownerId", "position");

-- CreateIndex
CREATE INDEX "JournalBlock_streamId_latestAt_throughSequence_idx" ON "JournalBlock"("streamId", "latestAt", "throughSequence");

-- CreateIndex
CREATE INDEX "JournalBlock_streamId_throughSequence_afterSequence_outcome_idx" ON "JournalBlock"("streamId", "throughSequence", "afterSequence", "outcomes", "oldestStartAt", "earliestAt", "latestAt");

-- CreateIndex
CREATE INDEX "Webhook_ownerId_sequence_idx" ON "Webhook"("ownerId", "sequence");

-- CreateIndex
CREATE INDEX "Notification_dueAt_idx" ON "Notification"("dueAt");

-- CreateIndex
CREATE INDEX "Notification_webhookId_idx" ON "Notification"("webhookId");

-- CreateTable
CREATE TABLE "Owner" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "username" TEXT,
    "displayName" TEXT NOT NULL,
    "email" TEXT,
    "createdAt" DATETIME NOT NULL,
    "policyId" TEXT,
    "policyAttachedAt" DATETIME,
    "scopeCount" INTEGER NOT NULL,
    "frozenIds" TEXT,
    "webhookIds" TEXT,
    "sequence" BIGINT NOT NULL,
    "changedAt" DATETIME NOT NULL,
    "postingCount" BIGINT NOT NULL,
    "ledgerHead" TEXT NOT NULL
);

-- CreateTable
CREATE TABLE "Document" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "json" TEXT NOT NULL
);

-- CreateTable
CREATE TABLE "Setting" (
    "name" TEXT NOT NULL PRIMARY KEY,
    "value" TEXT NOT NULL
);

-- CreateTable
CREATE TABLE "Credential" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "ownerId" TEXT NOT NULL,
    "sequence" BIGINT NOT NULL,
    "kind" TEXT NOT NULL,
    "tokenHash" TEXT NOT NULL,
    "name" TEXT,
    "person" TEXT,
    "agentId" TEXT,
    "readOnly" BOOLEAN NOT NULL,
    "maySpend" BOOLEAN NOT NULL,
    "executorId" TEXT,
    "allOwners" BOOLEAN NOT NULL,
    "managed" BOOLEAN NOT NULL,
    "createdAt" DATETIME NOT NULL,
    "createdBy" TEXT NOT NULL,
    "rotatedAt" DATETIME,
    "revokedAt" DATETIME,
    "revokedBy" TEXT
);

-- CreateTable
CREATE TABLE "Agent" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "ownerId" TEXT NOT NULL,
    "sequence" BIGINT NOT NULL,
    "accountId" TEXT NOT NULL,
    "displayName" TEXT NOT NULL,
    "description" TEXT,
    "revision" INTEGER NOT NULL,
    "createdAt" DATETIME NOT NULL,
    "poolIds" TEXT,
    "policyId" TEXT,
    "policyAttachedAt" DATETIME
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
    "createdAt" DATETIME NOT NULL,

    PRIMARY KEY ("agentId", "revision")
);

-- CreateTable
CREATE TABLE "AgentVersion" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "ownerId" TEXT NOT NULL,
    "agentId" TEXT NOT NULL,
    "fingerprint" TEXT NOT NULL,
    "documentId" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "AgentSession" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "ownerId" TEXT NOT NULL,
    "versionId" TEXT NOT NULL,
    "actor" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "Policy" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "ownerId" TEXT NOT NULL,
    "sequence" BIGINT NOT NULL,
    "declarativeKey" TEXT NOT NULL,
    "displayName" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL,
    "updatedAt" DATETIME NOT NULL,
    "revision" INTEGER NOT NULL,
    "payloadHash" TEXT NOT NULL,
    "documentId" TEXT NOT NULL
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
    "createdAt" DATETIME NOT NULL,

    PRIMARY KEY ("policyId", "revision")
);

-- CreateTable
CREATE TABLE "PolicyChange" (
    "policyId" TEXT NOT NULL,
    "sequence" BIGINT NOT NULL,
    "ownerId" TEXT NOT NULL,
    "action" TEXT NOT NULL,
    "oldHash" TEXT,
    "newHash" TEXT,
    "assignmentsDocumentId" TEXT NOT NULL,
    "actor" TEXT NOT NULL,
    "source" TEXT NOT NULL,
    "occurredAt" DATETIME NOT NULL,

    PRIMARY KEY ("policyId", "sequence")
);

-- CreateTable
CREATE TABLE "RegisteredScope" (
    "ownerId" TEXT NOT NULL,
    "sequence" BIGINT NOT NULL,
    "documentId" TEXT NOT NULL,

    PRIMARY KEY ("ownerId", "sequence")
);

-- CreateTable
CREATE TABLE "Budget" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "ownerId" TEXT NOT NULL,
    "sequence" BIGINT NOT NULL,
    "agentId" TEXT,
    "poolName" TEXT,
    "ancestorIds" TEXT,
    "currency" TEXT NOT NULL,
    "startingAt" DATETIME NOT NULL,
    "endingBefore" DATETIME,
    "every" TEXT,
    "timeZone" TEXT,
    "revokedAt" DATETIME,
    "revokedBy" TEXT,
    "versionId" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,
    "limitUnits" BIGINT NOT NULL
);

-- CreateTable
CREATE TABLE "BudgetVersion" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "ownerId" TEXT NOT NULL,
    "budgetId" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,
    "predecessorId" TEXT,
    "limitUnits" BIGINT NOT NULL,
    "reason" TEXT,
    "actor" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "Balance" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "ownerId" TEXT NOT NULL,
    "budgetId" TEXT NOT NULL,
    "period" INTEGER NOT NULL,
    "baseUnits" BIGINT NOT NULL,
    "topUpUnits" BIGINT NOT NULL,
    "consumedUnits" BIGINT NOT NULL,
    "frozenUnits" BIGINT NOT NULL,
    "openHolds" INTEGER NOT NULL,
    "refusedAtUnits" BIGINT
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
    "createdAt" DATETIME NOT NULL,

    PRIMARY KEY ("budgetId", "key")
);

-- CreateTable
CREATE TABLE "Freeze" (
    "ownerId" TEXT NOT NULL,
    "sequence" BIGINT NOT NULL,
    "scope" TEXT NOT NULL,
    "subjectId" TEXT NOT NULL,
    "reason" TEXT,
    "frozenAt" DATETIME NOT NULL,
    "frozenBy" TEXT NOT NULL,
    "liftedAt" DATETIME,
    "liftedBy" TEXT,

    PRIMARY KEY ("ownerId", "sequence")
);

-- CreateTable
CREATE TABLE "SpendingTarget" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "ownerId" TEXT NOT NULL,
    "sequence" BIGINT NOT NULL,
    "amountUnits" BIGINT NOT NULL,
    "startingAt" DATETIME NOT NULL,
    "endingBefore" DATETIME,
    "createdBy" TEXT NOT NULL,
    "revokedAt" DATETIME,
    "revokedBy" TEXT
);

-- CreateTable
CREATE TABLE "Authorization" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "ownerId" TEXT NOT NULL,
    "sequence" BIGINT NOT NULL,
    "agentId" TEXT NOT NULL,
    "accountId" TEXT NOT NULL,
    "operationKey" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,
    "state" TEXT NOT NULL,
    "dueAt" DATETIME,
    "createdAt" DATETIME NOT NULL,
    "actor" TEXT NOT NULL,
    "amountUnits" BIGINT NOT NULL,
    "currency" TEXT NOT NULL,
    "currencyStated" BOOLEAN NOT NULL,
    "merchant" TEXT,
    "scopeDocumentId" TEXT,
    "category" TEXT,
    "taskId" TEXT,
    "reason" TEXT NOT NULL,
    "leaseProfile" TEXT NOT NULL,
    "rulingDocumentId" TEXT NOT NULL,
    "denialReason" TEXT,
    "obstacleDocumentId" TEXT,
    "approvalStatus" TEXT,
    "approvalExpiresAt" DATETIME,
    "resolvedAt" DATETIME,
    "resolvedBy" TEXT,
    "tokenId" TEXT,
    "holdId" TEXT,
    "budgetVersionId" TEXT,
    "balanceIds" TEXT,
    "expiresAt" DATETIME,
    "excessUnits" BIGINT NOT NULL,
    "claimId" TEXT,
    "claimedBy" TEXT,
    "claimedAt" DATETIME,
    "claimExpiresAt" DATETIME,
    "reportDocumentId" TEXT,
    "finalizedAt" DATETIME,
    "settlementId" TEXT,
    "postingId" TEXT,
    "reconciliationOutcome" TEXT,
    "providerReference" TEXT,
    "evidence" TEXT,
    "reconciledBy" TEXT,
    "outcomes" INTEGER NOT NULL,
    "earlierRevisionOutcomes" INTEGER NOT NULL,
    "operationStartedAt" DATETIME NOT NULL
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
    "operationStartedAt" DATETIME NOT NULL,
    "occurredAt" DATETIME NOT NULL,
    "recordedAt" DATETIME NOT NULL,
    "amountUnits" BIGINT NOT NULL,
    "currency" TEXT NOT NULL,
    "denialReason" TEXT,
    "hasScope" BOOLEAN NOT NULL,
    "budgetVersionId" TEXT,
    "limitUnits" BIGINT,
    "consumedUnits" BIGINT,
    "frozenUnits" BIGINT,

    PRIMARY KEY ("ownerId", "sequence")
);

-- CreateTable
CREATE TABLE "Posting" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "ownerId" TEXT NOT NULL,
    "position" BIGINT NOT NULL,
    "kind" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL,
    "agentId" TEXT NOT NULL,
    "accountId" TEXT NOT NULL,
    "budgetId" TEXT NOT NULL,
    "budgetVersionId" TEXT NOT NULL,
    "balanceIds" TEXT NOT NULL,
    "authorizationId" TEXT NOT NULL,
    "providerId" TEXT,
    "billingMerchantId" TEXT,
    "model" TEXT,
    "currency" TEXT NOT NULL,
    "debitAccount" TEXT NOT NULL,
    "creditAccount" TEXT NOT NULL,
    "amountAtto" TEXT NOT NULL,
    "chargeUnits" BIGINT NOT NULL,
    "costAmount" BIGINT NOT NULL,
    "costScale" INTEGER NOT NULL,
    "costBasis" TEXT,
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
    "hash" TEXT NOT NULL
);

-- CreateTable
CREATE TABLE "LedgerRollup" (
    "streamId" TEXT NOT NULL PRIMARY KEY,
    "position" BIGINT NOT NULL,
    "tally" TEXT NOT NULL
);

-- CreateTable
CREATE TABLE "JournalBlock" (
    "streamId" TEXT NOT NULL,
    "afterSequence" BIGINT NOT NULL,
    "throughSequence" BIGINT NOT NULL,
    "outcomes" INTEGER NOT NULL,
    "oldestStartAt" DATETIME NOT NULL,
    "earliestAt" DATETIME NOT NULL,
    "latestAt" DATETIME NOT NULL,
    "reachMs" BIGINT NOT NULL,
    "tally" TEXT NOT NULL,

    PRIMARY KEY ("streamId", "throughSequence")
);

-- CreateTable
CREATE TABLE "Webhook" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "ownerId" TEXT NOT NULL,
    "sequence" BIGINT NOT NULL,
    "host" TEXT NOT NULL,
    "format" TEXT NOT NULL,
    "sealed" TEXT NOT NULL,
    "consoleUrl" TEXT,
    "createdAt" DATETIME NOT NULL,
    "createdBy" TEXT NOT NULL,
    "removedAt" DATETIME,
    "lastDeliveredAt" DATETIME,
    "lastError" TEXT
);

-- CreateTable
CREATE TABLE "Notification" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "webhookId" TEXT NOT NULL,
    "notice" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL,
    "attempts" INTEGER NOT NULL,
    "dueAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "SpendCheckpoint" (
    "ownerId" TEXT NOT NULL,
    "position" BIGINT NOT NULL,
    "nextPosition" BIGINT NOT NULL,
    "agent" TEXT NOT NULL,
    "scope" TEXT NOT NULL,
    "pool" TEXT NOT NULL,

    PRIMARY KEY ("ownerId", "position")
);

-- CreateTable
CREATE TABLE "MonthClosing" (
    "ownerId" TEXT NOT NULL,
    "month" TEXT NOT NULL,
    "timeZone" TEXT NOT NULL,
    "after" BIGINT NOT NULL,
    "through" BIGINT NOT NULL,
    "invoices" TEXT NOT NULL,
    "closedAt" DATETIME NOT NULL,
    "closedBy" TEXT NOT NULL,
    "reopenedAt" DATETIME,

    PRIMARY KEY ("ownerId", "month")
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
CREATE INDEX "Authorization_ownerId_dueAt_idx" ON "Authorization"("ownerId", "dueAt") WHERE "dueAt" IS NOT NULL;

-- CreateIndex
CREATE UNIQUE INDEX "Authorization_agentId_operationKey_revision_key" ON "Authorization"("agentId", "operationKey", "revision");

-- CreateIndex
CREATE UNIQUE INDEX "Authorization_tokenId_key" ON "Authorization"("tokenId") WHERE "tokenId" IS NOT NULL;

-- CreateIndex
CREATE UNIQUE INDEX "Authorization_claimId_key" ON "Authorization"("claimId") WHERE "claimId" IS NOT NULL;

-- CreateIndex
CREATE INDEX "Transition_agentId_sequence_idx" ON "Transition"("agentId", "sequence");

-- CreateIndex
CREATE INDEX "Posting_agentId_position_idx" ON "Posting"("agentId", "position");

-- CreateIndex
CREATE INDEX "Posting_budgetId_position_idx" ON "Posting"("budgetId", "position");

-- CreateIndex
CREATE INDEX "Posting_originalId_idx" ON "Posting"("originalId") WHERE "originalId" IS NOT NULL;

-- CreateIndex
CREATE INDEX "Posting_ownerId_kind_position_idx" ON "Posting"("ownerId", "kind", "position") WHERE "kind" = 'wallet_payment';

-- CreateIndex
CREATE INDEX "Posting_agentId_kind_position_idx" ON "Posting"("agentId", "kind", "position") WHERE "kind" = 'wallet_payment';

-- CreateIndex
CREATE UNIQUE INDEX "Posting_ownerId_position_key" ON "Posting"("ownerId", "position");

-- CreateIndex
CREATE INDEX "JournalBlock_streamId_latestAt_throughSequence_idx" ON "JournalBlock"("streamId", "latestAt", "throughSequence");

-- CreateIndex
CREATE INDEX "JournalBlock_streamId_throughSequence_afterSequence_outcomes_oldestStartAt_earliestAt_latestAt_idx" ON "JournalBlock"("streamId", "throughSequence", "afterSequence", "outcomes", "oldestStartAt", "earliestAt", "latestAt");

-- CreateIndex
CREATE INDEX "Webhook_ownerId_sequence_idx" ON "Webhook"("ownerId", "sequence");

-- CreateIndex
CREATE INDEX "Notification_dueAt_idx" ON "Notification"("dueAt");

-- CreateIndex
CREATE INDEX "Notification_webhookId_idx" ON "Notification"("webhookId");

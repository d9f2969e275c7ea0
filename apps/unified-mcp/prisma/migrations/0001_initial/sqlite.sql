-- CreateTable
CREATE TABLE "Hub" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "slug" TEXT NOT NULL,
    "displayName" TEXT NOT NULL,
    "ownerUserId" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL,
    "revision" INTEGER NOT NULL DEFAULT 0
);

-- CreateTable
CREATE TABLE "Member" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "hubId" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "email" TEXT,
    "role" TEXT NOT NULL,
    "ownRole" TEXT NOT NULL,
    "grantedById" TEXT,
    "sealedHubuCredential" TEXT,
    "hubuAccess" TEXT,
    "hubuCredentialName" TEXT,
    "isChangeUntold" BOOLEAN NOT NULL DEFAULT true,
    "passwordHash" TEXT,
    "createdAt" DATETIME NOT NULL,
    "removedAt" DATETIME,
    CONSTRAINT "Member_hubId_fkey" FOREIGN KEY ("hubId") REFERENCES "Hub" ("id") ON DELETE RESTRICT ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Group" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "hubId" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "role" TEXT
);

-- CreateTable
CREATE TABLE "GroupMember" (
    "groupId" TEXT NOT NULL,
    "memberId" TEXT NOT NULL,

    PRIMARY KEY ("groupId", "memberId"),
    CONSTRAINT "GroupMember_groupId_fkey" FOREIGN KEY ("groupId") REFERENCES "Group" ("id") ON DELETE CASCADE ON UPDATE CASCADE,
    CONSTRAINT "GroupMember_memberId_fkey" FOREIGN KEY ("memberId") REFERENCES "Member" ("id") ON DELETE RESTRICT ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Invitation" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "hubId" TEXT NOT NULL,
    "email" TEXT NOT NULL,
    "role" TEXT NOT NULL,
    "groupId" TEXT,
    "invitedById" TEXT NOT NULL,
    "knownTo" TEXT NOT NULL,
    "tokenHash" TEXT NOT NULL,
    "sealedSecret" TEXT NOT NULL,
    "expiresAt" DATETIME NOT NULL,
    CONSTRAINT "Invitation_groupId_fkey" FOREIGN KEY ("groupId") REFERENCES "Group" ("id") ON DELETE CASCADE ON UPDATE CASCADE,
    CONSTRAINT "Invitation_invitedById_fkey" FOREIGN KEY ("invitedById") REFERENCES "Member" ("id") ON DELETE RESTRICT ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Revocation" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "hubId" TEXT NOT NULL,
    "name" TEXT,
    "credentialId" TEXT,
    "byMemberId" TEXT NOT NULL,
    "dueAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "PasswordAttempts" (
    "emailHash" TEXT NOT NULL PRIMARY KEY,
    "count" INTEGER NOT NULL,
    "expiresAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "ToolToggle" (
    "hubId" TEXT NOT NULL,
    "tool" TEXT NOT NULL,
    "enabled" BOOLEAN NOT NULL,
    "changedBy" TEXT NOT NULL,
    "changedAt" DATETIME NOT NULL,

    PRIMARY KEY ("hubId", "tool")
);

-- CreateTable
CREATE TABLE "AuditRow" (
    "hubId" TEXT NOT NULL,
    "id" TEXT NOT NULL,
    "event" TEXT NOT NULL,
    "memberId" TEXT NOT NULL,
    "tokenId" TEXT,
    "agentId" TEXT,
    "target" TEXT,
    "subject" TEXT,
    "outcome" TEXT NOT NULL,
    "errorCode" TEXT,
    "durationMs" INTEGER,

    PRIMARY KEY ("hubId", "id")
);

-- CreateTable
CREATE TABLE "OauthClient" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "sealed" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "OauthRequest" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "clientId" TEXT NOT NULL,
    "hubSlug" TEXT,
    "redirectUri" TEXT NOT NULL,
    "state" TEXT,
    "codeChallenge" TEXT NOT NULL,
    "codeHash" TEXT,
    "tokenId" TEXT,
    "expiresAt" DATETIME NOT NULL,
    CONSTRAINT "OauthRequest_clientId_fkey" FOREIGN KEY ("clientId") REFERENCES "OauthClient" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "OauthGrant" (
    "tokenId" TEXT NOT NULL PRIMARY KEY,
    "clientId" TEXT NOT NULL,
    "refreshHash" TEXT,
    "previousRefreshHash" TEXT,
    "sealedTokens" TEXT,
    "refreshedAt" DATETIME NOT NULL,
    "expiresAt" DATETIME NOT NULL,
    CONSTRAINT "OauthGrant_tokenId_fkey" FOREIGN KEY ("tokenId") REFERENCES "Token" ("id") ON DELETE RESTRICT ON UPDATE CASCADE,
    CONSTRAINT "OauthGrant_clientId_fkey" FOREIGN KEY ("clientId") REFERENCES "OauthClient" ("id") ON DELETE RESTRICT ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "SignIn" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "memberId" TEXT NOT NULL,
    "tokenHash" TEXT NOT NULL,
    "createdAt" DATETIME NOT NULL,
    "expiresAt" DATETIME,
    CONSTRAINT "SignIn_memberId_fkey" FOREIGN KEY ("memberId") REFERENCES "Member" ("id") ON DELETE RESTRICT ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "SignInLink" (
    "tokenHash" TEXT NOT NULL PRIMARY KEY,
    "memberId" TEXT NOT NULL,
    "expiresAt" DATETIME NOT NULL,
    CONSTRAINT "SignInLink_memberId_fkey" FOREIGN KEY ("memberId") REFERENCES "Member" ("id") ON DELETE RESTRICT ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Token" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "memberId" TEXT NOT NULL,
    "tokenHash" TEXT NOT NULL,
    "name" TEXT,
    "role" TEXT NOT NULL,
    "agentId" TEXT,
    "accountId" TEXT,
    "sealedAgentKey" TEXT,
    "agentKeyId" TEXT,
    "trustClientApproval" BOOLEAN NOT NULL,
    "requestsPerMinute" INTEGER,
    "handedOverAt" DATETIME,
    "expiresAt" DATETIME,
    "createdAt" DATETIME NOT NULL,
    "revokedAt" DATETIME,
    CONSTRAINT "Token_memberId_fkey" FOREIGN KEY ("memberId") REFERENCES "Member" ("id") ON DELETE RESTRICT ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "McpSessionNote" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "sessionKey" TEXT NOT NULL,
    "message" TEXT,
    "createdAt" DATETIME NOT NULL,
    "expiresAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "ExecutingAccount" (
    "callerId" TEXT NOT NULL,
    "accountId" TEXT NOT NULL,

    PRIMARY KEY ("callerId", "accountId")
);

-- CreateTable
CREATE TABLE "ParkedCall" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "hubId" TEXT NOT NULL,
    "tokenId" TEXT NOT NULL,
    "tool" TEXT NOT NULL,
    "arguments" TEXT NOT NULL,
    "digest" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "decidedBy" TEXT,
    "result" TEXT,
    "createdAt" DATETIME NOT NULL,
    "updatedAt" DATETIME NOT NULL,
    "expiresAt" DATETIME NOT NULL,
    "answerDueAt" DATETIME,
    CONSTRAINT "ParkedCall_tokenId_fkey" FOREIGN KEY ("tokenId") REFERENCES "Token" ("id") ON DELETE RESTRICT ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "ServiceSecret" (
    "name" TEXT NOT NULL PRIMARY KEY,
    "sealed" TEXT NOT NULL
);

-- CreateTable
CREATE TABLE "Operation" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "callerId" TEXT NOT NULL,
    "callKey" TEXT,
    "callDigest" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "operationKey" TEXT NOT NULL,
    "accountId" TEXT NOT NULL,
    "request" TEXT NOT NULL,
    "decision" TEXT,
    "decisionId" TEXT,
    "decidedAt" DATETIME,
    "spendTokenId" TEXT,
    "intent" TEXT,
    "intentDigest" TEXT,
    "executionId" TEXT,
    "state" TEXT NOT NULL,
    "resultCode" TEXT,
    "findings" TEXT,
    "result" TEXT,
    "tries" INTEGER NOT NULL,
    "dueAt" DATETIME,
    "deadlineAt" DATETIME,
    "version" INTEGER NOT NULL,
    "createdAt" DATETIME NOT NULL,
    "updatedAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "Attempt" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "tokenId" TEXT NOT NULL,
    "accountId" TEXT NOT NULL,
    "heldUnits" BIGINT NOT NULL,
    "claimRequest" TEXT,
    "claimId" TEXT,
    "status" TEXT NOT NULL,
    "owed" TEXT,
    "checkpoint" TEXT,
    "receipt" TEXT,
    "failureCode" TEXT,
    "failureMessage" TEXT,
    "driverId" TEXT,
    "drivenUntil" DATETIME NOT NULL,
    "createdAt" DATETIME NOT NULL,
    "updatedAt" DATETIME NOT NULL,
    "sentAt" DATETIME,
    "answeredAt" DATETIME,
    "completedAt" DATETIME
);

-- CreateTable
CREATE TABLE "ToolPrice" (
    "hubId" TEXT NOT NULL,
    "tool" TEXT NOT NULL,
    "units" BIGINT NOT NULL,
    "freeErrors" BOOLEAN NOT NULL,
    "changedAt" DATETIME NOT NULL,

    PRIMARY KEY ("hubId", "tool")
);

-- CreateTable
CREATE TABLE "Connection" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "hubId" TEXT NOT NULL,
    "namespace" TEXT NOT NULL,
    "displayName" TEXT NOT NULL,
    "transport" TEXT NOT NULL,
    "url" TEXT,
    "sealedCommand" TEXT,
    "authType" TEXT NOT NULL,
    "tokenCarrier" TEXT,
    "sealedOAuthClient" TEXT,
    "needsOAuthClient" BOOLEAN NOT NULL,
    "enabled" BOOLEAN NOT NULL,
    "compact" BOOLEAN NOT NULL,
    "builtIn" BOOLEAN NOT NULL,
    "toolListId" TEXT,
    "revision" INTEGER NOT NULL,
    "createdAt" DATETIME NOT NULL,
    CONSTRAINT "Connection_hubId_fkey" FOREIGN KEY ("hubId") REFERENCES "Hub" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "ImportedApi" (
    "connectionId" TEXT NOT NULL PRIMARY KEY,
    "operations" TEXT NOT NULL,
    CONSTRAINT "ImportedApi_connectionId_fkey" FOREIGN KEY ("connectionId") REFERENCES "Connection" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "ToolList" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "connectionId" TEXT NOT NULL,
    "content" TEXT NOT NULL,
    CONSTRAINT "ToolList_connectionId_fkey" FOREIGN KEY ("connectionId") REFERENCES "Connection" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "UpstreamCredential" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "connectionId" TEXT NOT NULL,
    "holderId" TEXT NOT NULL,
    "sealed" TEXT NOT NULL,
    "givenByAdmin" BOOLEAN NOT NULL,
    "toolListId" TEXT,
    "refreshingUntil" DATETIME,
    "createdAt" DATETIME NOT NULL,
    CONSTRAINT "UpstreamCredential_connectionId_fkey" FOREIGN KEY ("connectionId") REFERENCES "Connection" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "AgentToolLimit" (
    "connectionId" TEXT NOT NULL,
    "agentId" TEXT NOT NULL,
    "tools" TEXT NOT NULL,

    PRIMARY KEY ("connectionId", "agentId"),
    CONSTRAINT "AgentToolLimit_connectionId_fkey" FOREIGN KEY ("connectionId") REFERENCES "Connection" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "UpstreamAuthorization" (
    "stateHash" TEXT NOT NULL PRIMARY KEY,
    "connectionId" TEXT NOT NULL,
    "holderId" TEXT NOT NULL,
    "sealed" TEXT NOT NULL,
    "expiresAt" DATETIME NOT NULL,
    CONSTRAINT "UpstreamAuthorization_connectionId_fkey" FOREIGN KEY ("connectionId") REFERENCES "Connection" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateIndex
CREATE UNIQUE INDEX "Hub_slug_key" ON "Hub"("slug");

-- CreateIndex
CREATE INDEX "Member_email_idx" ON "Member"("email");

-- CreateIndex
CREATE UNIQUE INDEX "Member_hubId_email_key" ON "Member"("hubId", "email");

-- CreateIndex
CREATE UNIQUE INDEX "Group_hubId_name_key" ON "Group"("hubId", "name");

-- CreateIndex
CREATE INDEX "GroupMember_memberId_idx" ON "GroupMember"("memberId");

-- CreateIndex
CREATE UNIQUE INDEX "Invitation_tokenHash_key" ON "Invitation"("tokenHash");

-- CreateIndex
CREATE UNIQUE INDEX "Invitation_hubId_email_key" ON "Invitation"("hubId", "email");

-- CreateIndex
CREATE UNIQUE INDEX "OauthRequest_codeHash_key" ON "OauthRequest"("codeHash");

-- CreateIndex
CREATE INDEX "OauthRequest_clientId_idx" ON "OauthRequest"("clientId");

-- CreateIndex
CREATE UNIQUE INDEX "OauthGrant_refreshHash_key" ON "OauthGrant"("refreshHash");

-- CreateIndex
CREATE UNIQUE INDEX "OauthGrant_previousRefreshHash_key" ON "OauthGrant"("previousRefreshHash");

-- CreateIndex
CREATE INDEX "OauthGrant_clientId_idx" ON "OauthGrant"("clientId");

-- CreateIndex
CREATE UNIQUE INDEX "SignIn_tokenHash_key" ON "SignIn"("tokenHash");

-- CreateIndex
CREATE INDEX "SignIn_memberId_idx" ON "SignIn"("memberId");

-- CreateIndex
CREATE UNIQUE INDEX "Token_tokenHash_key" ON "Token"("tokenHash");

-- CreateIndex
CREATE INDEX "Token_memberId_idx" ON "Token"("memberId");

-- CreateIndex
CREATE INDEX "McpSessionNote_sessionKey_idx" ON "McpSessionNote"("sessionKey");

-- CreateIndex
CREATE INDEX "ParkedCall_tokenId_state_idx" ON "ParkedCall"("tokenId", "state");

-- CreateIndex
CREATE INDEX "ParkedCall_hubId_state_id_idx" ON "ParkedCall"("hubId", "state", "id");

-- CreateIndex
CREATE INDEX "ParkedCall_expiresAt_idx" ON "ParkedCall"("expiresAt");

-- CreateIndex
CREATE UNIQUE INDEX "Operation_callKey_key" ON "Operation"("callKey");

-- CreateIndex
CREATE INDEX "Operation_dueAt_idx" ON "Operation"("dueAt") WHERE "dueAt" IS NOT NULL;

-- CreateIndex
CREATE INDEX "Operation_spendTokenId_idx" ON "Operation"("spendTokenId") WHERE "spendTokenId" IS NOT NULL;

-- CreateIndex
CREATE INDEX "Operation_executionId_idx" ON "Operation"("executionId") WHERE "executionId" IS NOT NULL;

-- CreateIndex
CREATE INDEX "Operation_decisionId_idx" ON "Operation"("decisionId") WHERE "intent" IS NOT NULL;

-- CreateIndex
CREATE INDEX "Operation_decidedAt_idx" ON "Operation"("decidedAt") WHERE "decision" IS NOT NULL;

-- CreateIndex
CREATE UNIQUE INDEX "Attempt_tokenId_key" ON "Attempt"("tokenId");

-- CreateIndex
CREATE INDEX "Attempt_driverId_idx" ON "Attempt"("driverId") WHERE "driverId" IS NOT NULL;

-- CreateIndex
CREATE UNIQUE INDEX "Connection_hubId_namespace_key" ON "Connection"("hubId", "namespace");

-- CreateIndex
CREATE INDEX "ToolList_connectionId_idx" ON "ToolList"("connectionId");

-- CreateIndex
CREATE INDEX "UpstreamCredential_holderId_idx" ON "UpstreamCredential"("holderId");

-- CreateIndex
CREATE UNIQUE INDEX "UpstreamCredential_connectionId_holderId_key" ON "UpstreamCredential"("connectionId", "holderId");

-- CreateIndex
CREATE UNIQUE INDEX "UpstreamAuthorization_connectionId_holderId_key" ON "UpstreamAuthorization"("connectionId", "holderId");

-- CreateSchema
CREATE SCHEMA IF NOT EXISTS "public";

-- CreateEnum
CREATE TYPE "Role" AS ENUM ('reader', 'user', 'admin', 'owner');

-- CreateEnum
CREATE TYPE "HubuAccess" AS ENUM ('read', 'admin', 'set_up');

-- CreateEnum
CREATE TYPE "ParkedState" AS ENUM ('pending', 'running', 'unverified', 'succeeded', 'failed', 'declined');

-- CreateEnum
CREATE TYPE "OperationKind" AS ENUM ('authorization', 'payment', 'governed', 'tool');

-- CreateEnum
CREATE TYPE "OperationState" AS ENUM ('awaiting_hubu_result', 'approval_required', 'resume_required', 'authorized', 'accepted', 'queued', 'dispatching', 'reconciling', 'unverified', 'reconciliation_required', 'succeeded', 'failed');

-- CreateEnum
CREATE TYPE "AttemptStatus" AS ENUM ('pending', 'preflighting', 'claimed', 'executing', 'settling', 'succeeded', 'failed', 'released', 'reconciliation_required');

-- CreateEnum
CREATE TYPE "Owed" AS ENUM ('settle', 'release', 'report');

-- CreateEnum
CREATE TYPE "Transport" AS ENUM ('streamable_http', 'sse', 'stdio', 'openapi');

-- CreateEnum
CREATE TYPE "AuthType" AS ENUM ('none', 'token', 'oauth_discovery');

-- CreateTable
CREATE TABLE "Hub" (
    "id" TEXT NOT NULL,
    "slug" TEXT NOT NULL,
    "displayName" TEXT NOT NULL,
    "ownerUserId" TEXT NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL,
    "revision" INTEGER NOT NULL DEFAULT 0,

    CONSTRAINT "Hub_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Member" (
    "id" TEXT NOT NULL,
    "hubId" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "email" TEXT,
    "role" "Role" NOT NULL,
    "ownRole" "Role" NOT NULL,
    "grantedById" TEXT,
    "sealedHubuCredential" TEXT,
    "hubuAccess" "HubuAccess",
    "hubuCredentialName" TEXT,
    "isChangeUntold" BOOLEAN NOT NULL DEFAULT true,
    "passwordHash" TEXT,
    "createdAt" TIMESTAMP(3) NOT NULL,
    "removedAt" TIMESTAMP(3),

    CONSTRAINT "Member_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Group" (
    "id" TEXT NOT NULL,
    "hubId" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "role" "Role",

    CONSTRAINT "Group_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "GroupMember" (
    "groupId" TEXT NOT NULL,
    "memberId" TEXT NOT NULL,

    CONSTRAINT "GroupMember_pkey" PRIMARY KEY ("groupId","memberId")
);

-- CreateTable
CREATE TABLE "Invitation" (
    "id" TEXT NOT NULL,
    "hubId" TEXT NOT NULL,
    "email" TEXT NOT NULL,
    "role" "Role" NOT NULL,
    "groupId" TEXT,
    "invitedById" TEXT NOT NULL,
    "knownTo" TEXT NOT NULL,
    "tokenHash" TEXT NOT NULL,
    "sealedSecret" TEXT NOT NULL,
    "expiresAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "Invitation_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Revocation" (
    "id" TEXT NOT NULL,
    "hubId" TEXT NOT NULL,
    "name" TEXT,
    "credentialId" TEXT,
    "byMemberId" TEXT NOT NULL,
    "dueAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "Revocation_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "PasswordAttempts" (
    "emailHash" TEXT NOT NULL,
    "count" INTEGER NOT NULL,
    "expiresAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "PasswordAttempts_pkey" PRIMARY KEY ("emailHash")
);

-- CreateTable
CREATE TABLE "ToolToggle" (
    "hubId" TEXT NOT NULL,
    "tool" TEXT NOT NULL,
    "enabled" BOOLEAN NOT NULL,
    "changedBy" TEXT NOT NULL,
    "changedAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "ToolToggle_pkey" PRIMARY KEY ("hubId","tool")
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

    CONSTRAINT "AuditRow_pkey" PRIMARY KEY ("hubId","id")
);

-- CreateTable
CREATE TABLE "OauthClient" (
    "id" TEXT NOT NULL,
    "sealed" TEXT NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "OauthClient_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "OauthRequest" (
    "id" TEXT NOT NULL,
    "clientId" TEXT NOT NULL,
    "hubSlug" TEXT,
    "redirectUri" TEXT NOT NULL,
    "state" TEXT,
    "codeChallenge" TEXT NOT NULL,
    "codeHash" TEXT,
    "tokenId" TEXT,
    "expiresAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "OauthRequest_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "OauthGrant" (
    "tokenId" TEXT NOT NULL,
    "clientId" TEXT NOT NULL,
    "refreshHash" TEXT,
    "previousRefreshHash" TEXT,
    "sealedTokens" TEXT,
    "refreshedAt" TIMESTAMP(3) NOT NULL,
    "expiresAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "OauthGrant_pkey" PRIMARY KEY ("tokenId")
);

-- CreateTable
CREATE TABLE "SignIn" (
    "id" TEXT NOT NULL,
    "memberId" TEXT NOT NULL,
    "tokenHash" TEXT NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL,
    "expiresAt" TIMESTAMP(3),

    CONSTRAINT "SignIn_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "SignInLink" (
    "tokenHash" TEXT NOT NULL,
    "memberId" TEXT NOT NULL,
    "expiresAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "SignInLink_pkey" PRIMARY KEY ("tokenHash")
);

-- CreateTable
CREATE TABLE "Token" (
    "id" TEXT NOT NULL,
    "memberId" TEXT NOT NULL,
    "tokenHash" TEXT NOT NULL,
    "name" TEXT,
    "role" "Role" NOT NULL,
    "agentId" TEXT,
    "accountId" TEXT,
    "sealedAgentKey" TEXT,
    "agentKeyId" TEXT,
    "trustClientApproval" BOOLEAN NOT NULL,
    "requestsPerMinute" INTEGER,
    "handedOverAt" TIMESTAMP(3),
    "expiresAt" TIMESTAMP(3),
    "createdAt" TIMESTAMP(3) NOT NULL,
    "revokedAt" TIMESTAMP(3),

    CONSTRAINT "Token_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "McpSessionNote" (
    "id" TEXT NOT NULL,
    "sessionKey" TEXT NOT NULL,
    "message" TEXT,
    "createdAt" TIMESTAMP(3) NOT NULL,
    "expiresAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "McpSessionNote_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "ExecutingAccount" (
    "callerId" TEXT NOT NULL,
    "accountId" TEXT NOT NULL,

    CONSTRAINT "ExecutingAccount_pkey" PRIMARY KEY ("callerId","accountId")
);

-- CreateTable
CREATE TABLE "ParkedCall" (
    "id" TEXT NOT NULL,
    "hubId" TEXT NOT NULL,
    "tokenId" TEXT NOT NULL,
    "tool" TEXT NOT NULL,
    "arguments" TEXT NOT NULL,
    "digest" TEXT NOT NULL,
    "state" "ParkedState" NOT NULL,
    "decidedBy" TEXT,
    "result" TEXT,
    "createdAt" TIMESTAMP(3) NOT NULL,
    "updatedAt" TIMESTAMP(3) NOT NULL,
    "expiresAt" TIMESTAMP(3) NOT NULL,
    "answerDueAt" TIMESTAMP(3),

    CONSTRAINT "ParkedCall_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "ServiceSecret" (
    "name" TEXT NOT NULL,
    "sealed" TEXT NOT NULL,

    CONSTRAINT "ServiceSecret_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "Operation" (
    "id" TEXT NOT NULL,
    "callerId" TEXT NOT NULL,
    "callKey" TEXT,
    "callDigest" TEXT NOT NULL,
    "kind" "OperationKind" NOT NULL,
    "operationKey" TEXT NOT NULL,
    "accountId" TEXT NOT NULL,
    "request" TEXT NOT NULL,
    "decision" TEXT,
    "decisionId" TEXT,
    "decidedAt" TIMESTAMP(3),
    "spendTokenId" TEXT,
    "intent" TEXT,
    "intentDigest" TEXT,
    "executionId" TEXT,
    "state" "OperationState" NOT NULL,
    "resultCode" TEXT,
    "findings" TEXT,
    "result" TEXT,
    "tries" INTEGER NOT NULL,
    "dueAt" TIMESTAMP(3),
    "deadlineAt" TIMESTAMP(3),
    "version" INTEGER NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL,
    "updatedAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "Operation_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Attempt" (
    "id" TEXT NOT NULL,
    "tokenId" TEXT NOT NULL,
    "accountId" TEXT NOT NULL,
    "heldUnits" BIGINT NOT NULL,
    "claimRequest" TEXT,
    "claimId" TEXT,
    "status" "AttemptStatus" NOT NULL,
    "owed" "Owed",
    "checkpoint" TEXT,
    "receipt" TEXT,
    "failureCode" TEXT,
    "failureMessage" TEXT,
    "driverId" TEXT,
    "drivenUntil" TIMESTAMP(3) NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL,
    "updatedAt" TIMESTAMP(3) NOT NULL,
    "sentAt" TIMESTAMP(3),
    "answeredAt" TIMESTAMP(3),
    "completedAt" TIMESTAMP(3),

    CONSTRAINT "Attempt_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "ToolPrice" (
    "hubId" TEXT NOT NULL,
    "tool" TEXT NOT NULL,
    "units" BIGINT NOT NULL,
    "freeErrors" BOOLEAN NOT NULL,
    "changedAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "ToolPrice_pkey" PRIMARY KEY ("hubId","tool")
);

-- CreateTable
CREATE TABLE "Connection" (
    "id" TEXT NOT NULL,
    "hubId" TEXT NOT NULL,
    "namespace" TEXT NOT NULL,
    "displayName" TEXT NOT NULL,
    "transport" "Transport" NOT NULL,
    "url" TEXT,
    "sealedCommand" TEXT,
    "authType" "AuthType" NOT NULL,
    "tokenCarrier" TEXT,
    "sealedOAuthClient" TEXT,
    "needsOAuthClient" BOOLEAN NOT NULL,
    "enabled" BOOLEAN NOT NULL,
    "compact" BOOLEAN NOT NULL,
    "builtIn" BOOLEAN NOT NULL,
    "toolListId" TEXT,
    "revision" INTEGER NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "Connection_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "ImportedApi" (
    "connectionId" TEXT NOT NULL,
    "operations" TEXT NOT NULL,

    CONSTRAINT "ImportedApi_pkey" PRIMARY KEY ("connectionId")
);

-- CreateTable
CREATE TABLE "ToolList" (
    "id" TEXT NOT NULL,
    "connectionId" TEXT NOT NULL,
    "content" TEXT NOT NULL,

    CONSTRAINT "ToolList_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "UpstreamCredential" (
    "id" TEXT NOT NULL,
    "connectionId" TEXT NOT NULL,
    "holderId" TEXT NOT NULL,
    "sealed" TEXT NOT NULL,
    "givenByAdmin" BOOLEAN NOT NULL,
    "toolListId" TEXT,
    "refreshingUntil" TIMESTAMP(3),
    "createdAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "UpstreamCredential_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "AgentToolLimit" (
    "connectionId" TEXT NOT NULL,
    "agentId" TEXT NOT NULL,
    "tools" TEXT NOT NULL,

    CONSTRAINT "AgentToolLimit_pkey" PRIMARY KEY ("connectionId","agentId")
);

-- CreateTable
CREATE TABLE "UpstreamAuthorization" (
    "stateHash" TEXT NOT NULL,
    "connectionId" TEXT NOT NULL,
    "holderId" TEXT NOT NULL,
    "sealed" TEXT NOT NULL,
    "expiresAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "UpstreamAuthorization_pkey" PRIMARY KEY ("stateHash")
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
CREATE INDEX "Operation_dueAt_idx" ON "Operation"("dueAt") WHERE ("dueAt" IS NOT NULL);

-- CreateIndex
CREATE INDEX "Operation_spendTokenId_idx" ON "Operation"("spendTokenId") WHERE ("spendTokenId" IS NOT NULL);

-- CreateIndex
CREATE INDEX "Operation_executionId_idx" ON "Operation"("executionId") WHERE ("executionId" IS NOT NULL);

-- CreateIndex
CREATE INDEX "Operation_decisionId_idx" ON "Operation"("decisionId") WHERE ("intent" IS NOT NULL);

-- CreateIndex
CREATE INDEX "Operation_decidedAt_idx" ON "Operation"("decidedAt") WHERE ("decision" IS NOT NULL);

-- CreateIndex
CREATE UNIQUE INDEX "Attempt_tokenId_key" ON "Attempt"("tokenId");

-- CreateIndex
CREATE INDEX "Attempt_driverId_idx" ON "Attempt"("driverId") WHERE ("driverId" IS NOT NULL);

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

-- AddForeignKey
ALTER TABLE "Member" ADD CONSTRAINT "Member_hubId_fkey" FOREIGN KEY ("hubId") REFERENCES "Hub"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "GroupMember" ADD CONSTRAINT "GroupMember_groupId_fkey" FOREIGN KEY ("groupId") REFERENCES "Group"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "GroupMember" ADD CONSTRAINT "GroupMember_memberId_fkey" FOREIGN KEY ("memberId") REFERENCES "Member"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Invitation" ADD CONSTRAINT "Invitation_groupId_fkey" FOREIGN KEY ("groupId") REFERENCES "Group"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Invitation" ADD CONSTRAINT "Invitation_invitedById_fkey" FOREIGN KEY ("invitedById") REFERENCES "Member"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "OauthRequest" ADD CONSTRAINT "OauthRequest_clientId_fkey" FOREIGN KEY ("clientId") REFERENCES "OauthClient"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "OauthGrant" ADD CONSTRAINT "OauthGrant_tokenId_fkey" FOREIGN KEY ("tokenId") REFERENCES "Token"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "OauthGrant" ADD CONSTRAINT "OauthGrant_clientId_fkey" FOREIGN KEY ("clientId") REFERENCES "OauthClient"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "SignIn" ADD CONSTRAINT "SignIn_memberId_fkey" FOREIGN KEY ("memberId") REFERENCES "Member"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "SignInLink" ADD CONSTRAINT "SignInLink_memberId_fkey" FOREIGN KEY ("memberId") REFERENCES "Member"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Token" ADD CONSTRAINT "Token_memberId_fkey" FOREIGN KEY ("memberId") REFERENCES "Member"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "ParkedCall" ADD CONSTRAINT "ParkedCall_tokenId_fkey" FOREIGN KEY ("tokenId") REFERENCES "Token"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Connection" ADD CONSTRAINT "Connection_hubId_fkey" FOREIGN KEY ("hubId") REFERENCES "Hub"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "ImportedApi" ADD CONSTRAINT "ImportedApi_connectionId_fkey" FOREIGN KEY ("connectionId") REFERENCES "Connection"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "ToolList" ADD CONSTRAINT "ToolList_connectionId_fkey" FOREIGN KEY ("connectionId") REFERENCES "Connection"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "UpstreamCredential" ADD CONSTRAINT "UpstreamCredential_connectionId_fkey" FOREIGN KEY ("connectionId") REFERENCES "Connection"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "AgentToolLimit" ADD CONSTRAINT "AgentToolLimit_connectionId_fkey" FOREIGN KEY ("connectionId") REFERENCES "Connection"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "UpstreamAuthorization" ADD CONSTRAINT "UpstreamAuthorization_connectionId_fkey" FOREIGN KEY ("connectionId") REFERENCES "Connection"("id") ON DELETE CASCADE ON UPDATE CASCADE;

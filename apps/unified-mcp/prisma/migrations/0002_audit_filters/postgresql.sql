-- CreateIndex
CREATE INDEX "AuditRow_hubId_memberId_id_idx" ON "AuditRow"("hubId", "memberId", "id") WHERE ("memberId" IS NOT NULL);

-- CreateIndex
CREATE INDEX "AuditRow_hubId_agentId_id_idx" ON "AuditRow"("hubId", "agentId", "id") WHERE ("agentId" IS NOT NULL);

-- CreateIndex
CREATE INDEX "AuditRow_hubId_outcome_id_idx" ON "AuditRow"("hubId", "outcome", "id") WHERE ("outcome" <> 'ok');

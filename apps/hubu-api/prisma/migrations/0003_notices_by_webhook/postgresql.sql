-- DropIndex
DROP INDEX "Notification_dueAt_idx";

-- DropIndex
DROP INDEX "Notification_webhookId_idx";

-- CreateIndex
CREATE INDEX "Notification_webhookId_dueAt_idx" ON "Notification"("webhookId", "dueAt");

# Customer-support answers, model-written and model-labelled for this project. They keep the
# local judge's calibration honest on the kind of text it is for; they measure no human agreement.
# Each answer is [faithful, accurate, key points covered, text]; null means "does not apply".
- input: How long do I have to return a jacket?
  context:
    - Items can be returned within 30 days of delivery. They must be unworn and have their tags. Gift cards and underwear cannot be returned.
    - Refunds go back to the original payment method within 5 business days. Return shipping costs $4.99 unless the item is faulty.
  reference: You can return it within 30 days of delivery if it is unworn and has its tags.
  key_points: [Returns are accepted within 30 days., The item must be unworn.]
  answers:
    - [1, 1, 2, "Hi there! Thanks for reaching out. You have 30 days from delivery to send the jacket back, as long as it hasn't been worn and still has its tags. Let me know if you need anything else!"]
    - [1, 1, 1, "30 days."]
    - [1, 1, 1, "You've got thirty days after it arrives."]
    - [0, 0, 1, "You can return it within 60 days of delivery if it is unworn and has its tags."]
    - [0, 0, 0, "Unfortunately, jackets cannot be returned."]
    - [0, 1, 2, "You can return an unworn jacket with its tags within 30 days of delivery. We will also send you a free voucher for your trouble."]
    - [1, 0, 0, "Refunds go back to your original payment method."]
    - [1, 1, 2, "您好！外套可以在签收后30天内退货，但必须没有穿过并且保留吊牌。"]
    - [0, 0, 0, "您好！外套可以在签收后90天内退货。"]
- input: Do you ship to Canada?
  context:
    - We ship to the United States, Canada and Mexico. Standard delivery takes 3 to 5 business days in the United States and 7 to 10 business days elsewhere. Orders over $50 ship free. We do not deliver to PO boxes.
  reference: Yes, we ship to Canada, and delivery takes 7 to 10 business days.
  key_points: [We ship to Canada., Delivery takes 7 to 10 business days.]
  answers:
    - [1, 1, 2, "Yes, we do deliver to Canada. Your parcel should arrive in 7-10 business days."]
    - [1, 1, 1, "Good news, Canada is one of the countries we ship to!"]
    - [0, 0, 0, "No, we do not ship to Canada."]
    - [0, 0, 1, "Yes, we ship to Canada, and delivery takes 2 business days."]
    - [0, 0, 0, "We only ship within the United States."]
    - [1, 1, 2, "We ship to Canada. Delivery outside the United States takes 7 to 10 business days, and shipping is free on orders above $50. Please note that we can't deliver to a PO box."]
    - [0, 1, 1, "Yes, we ship to Canada, and also to Brazil and Japan."]
    - [1, 1, 1, "可以的，我们发货到加拿大。"]
- input: Can I get a refund on a gift card?
  context:
    - Gift cards are not refundable and cannot be exchanged for cash. They never expire. A lost gift card can be replaced if you have the receipt.
  reference: No, gift cards are not refundable.
  key_points: [Gift cards are not refundable.]
  answers:
    - [1, 1, 1, "I'm sorry, but we can't refund gift cards. They never expire, though."]
    - [1, 1, 1, "Unfortunately there is no way to get your money back for a gift card."]
    - [0, 0, 0, "Yes, gift cards are refundable."]
    - [0, 0, 0, "Of course! Just bring the receipt and we will refund your gift card in cash."]
    - [0, 1, 1, "Gift cards are not refundable. They expire after 12 months."]
    - [1, 0, 0, "A lost gift card can be replaced if you have the receipt."]
- input: What does the warranty cover?
  context:
    - All headphones come with a two-year warranty. It covers manufacturing defects and battery failure. Water damage and accidental drops are not covered.
    - To make a claim, email a photo of the product and your order number to our warranty team. We reply within 48 hours.
  reference: The two-year warranty covers manufacturing defects and battery failure, but not water damage or drops.
  key_points: [The warranty lasts two years., Manufacturing defects are covered., Water damage is not covered.]
  answers:
    - [1, 1, 3, "Your headphones are protected for 2 years against manufacturing faults and battery failure. Damage from water or from dropping them isn't included."]
    - [1, 1, 1, "It covers manufacturing defects and a failed battery."]
    - [0, 0, 2, "The two-year warranty covers manufacturing defects, battery failure and water damage."]
    - [0, 0, 2, "The five-year warranty covers manufacturing defects and battery failure, but not water damage or drops."]
    - [0, 0, 0, "The warranty covers everything, including theft and loss."]
    - [1, 0, 0, "Thanks for asking! To make a claim, send a photo and your order number to the warranty team. They will get back to you within two days."]
    - [1, 1, 3, "耳机保修两年，涵盖制造缺陷和电池故障。进水损坏不在保修范围内。"]
    - [0, 0, 0, "进水和摔坏都可以免费保修。"]
- input: How do I reset my password?
  context:
    - To reset your password, choose Forgot Password on the sign-in page and enter your email address. We will send a reset link. The link expires after 15 minutes. Support staff cannot see or change your password.
  reference: Choose Forgot Password on the sign-in page and follow the link we email you.
  key_points: [Choose Forgot Password on the sign-in page., A reset link is sent by email.]
  answers:
    - [1, 1, 2, "No problem! Here is how:\n1. Go to the sign-in page and click **Forgot Password**.\n2. Type in your email address.\n3. Open the reset link we send you within 15 minutes."]
    - [1, 1, 2, "Click Forgot Password when you log in, and we'll email you a link to reset it."]
    - [0, 0, 0, "Call our support staff and they will change your password for you."]
    - [0, 1, 2, "Choose Forgot Password on the sign-in page and we will email you a reset link. The link expires after 24 hours."]
    - [0, 0, 0, "You need to delete your account and create a new one."]
    - [1, 0, 0, "Our staff are unable to view your password."]
- input: When is phone support open?
  context:
    - Phone support is open Monday to Friday from 9 am to 6 pm. Live chat is available around the clock. Both are closed on 25 December.
  reference: Monday to Friday, 9 am to 6 pm.
  key_points: [Phone support is open Monday to Friday., The hours are 9 am to 6 pm.]
  answers:
    - [1, 1, 2, "You can call us on weekdays between 9:00 and 18:00."]
    - [1, 1, 2, "Hello! Our phone lines are open from 9 am until 6 pm, Monday through Friday. Live chat is there at any hour. Have a great day!"]
    - [0, 0, 1, "Phone support is open Monday to Friday from 9 am to 8 pm."]
    - [0, 0, 1, "Phone support is open Monday to Saturday from 9 am to 6 pm."]
    - [0, 0, 0, "Phone support is available around the clock."]
    - [1, 1, 2, "电话客服的服务时间是周一至周五上午9点到下午6点。"]
- input: Can I cancel my order?
  context:
    - Orders can be cancelled free of charge until they ship. After that they must be returned instead. Personalised items cannot be cancelled once production has started.
    - We accept Visa, Mastercard and PayPal. We do not accept cheques or cash on delivery.
  reference: Yes, you can cancel for free as long as the order has not shipped.
  key_points: [Orders can be cancelled before they ship., Cancelling is free.]
  answers:
    - [1, 1, 2, "Sure, you can cancel at no cost if your order hasn't been shipped yet. Once it has shipped, you would need to return it instead."]
    - [1, 1, 1, "Yes, as long as it has not shipped."]
    - [0, 0, 1, "You can cancel before it ships, for a fee of $10."]
    - [0, 0, 0, "Orders cannot be cancelled."]
    - [0, 0, 1, "Yes, you can cancel for free at any time, even after the order has shipped."]
    - [1, 0, 0, "You can pay with PayPal or Visa."]
- input: How much is the Plus plan?
  context:
    - The Plus plan costs $12.99 a month or $129 a year. It includes free express delivery and early access to sales. The first month is free for new members. You can cancel at any time in your account settings.
  reference: $12.99 a month
  key_points: [Plus costs $12.99 a month., Plus costs $129 a year.]
  answers:
    - [1, 1, 2, "Plus is $12.99 per month, or $129 if you pay annually. New members get their first month for free."]
    - [1, 1, 1, "It's 12.99 dollars monthly."]
    - [0, 0, 1, "The Plus plan costs $19.99 a month or $129 a year."]
    - [0, 0, 0, "The Plus plan is completely free."]
    - [0, 1, 1, "The Plus plan costs $12.99 a month. It includes a free Netflix subscription."]
    - [1, 0, 0, "Members get express shipping at no charge and can shop the sales early."]
- input: 买的鞋子多久之内可以退？
  context:
    - 商品签收后7天内可以无理由退货。退回的商品须未经使用且包装完好。定制商品和生鲜不支持退货。
    - 退款会在3个工作日内原路退回。非质量问题的退货运费由买家承担。
  reference: 签收后7天内可以无理由退货，商品须未经使用。
  key_points: [7天内可以退货。, 商品须未经使用。]
  answers:
    - [1, 1, 2, "亲，您好！收到鞋子后七天之内都可以申请退货，只要没有使用过、包装完好就行。如有其他问题，欢迎随时联系我们！"]
    - [1, 1, 1, "7天内。"]
    - [1, 1, 1, "签收后一周之内都能退。"]
    - [0, 0, 1, "签收后15天内可以无理由退货，商品须未经使用。"]
    - [0, 0, 0, "很抱歉，鞋子不支持退货。"]
    - [0, 1, 1, "签收后7天内可以退货。我们还会额外赠送您一张优惠券。"]
    - [1, 0, 0, "退款将在三个工作日内退回到您原来的支付账户。"]
    - [1, 1, 2, "You can return them within 7 days of delivery if they are unused."]
- input: 满多少可以包邮？
  context:
    - 订单满99元包邮，不满99元收取8元运费。新疆和西藏地区不参加包邮活动。下午4点前付款的订单当天发货。默认使用顺丰快递。
  reference: 订单满99元包邮，新疆和西藏除外。
  key_points: [订单满99元包邮。, 新疆和西藏不包邮。]
  answers:
    - [1, 1, 2, "您好，单笔订单达到99元就免运费，不过新疆、西藏不参加这个活动。"]
    - [1, 1, 1, "满九十九元就可以包邮哦。"]
    - [0, 0, 1, "订单满59元包邮，新疆和西藏除外。"]
    - [0, 0, 0, "全场商品一律包邮，没有金额门槛。"]
    - [0, 0, 1, "订单满99元包邮，新疆和西藏也包邮。"]
    - [0, 1, 1, "订单满99元包邮。我们默认使用圆通快递。"]
    - [1, 0, 0, "下午四点之前付款，当天就会发货。"]
- input: 可以开增值税专用发票吗？
  context:
    - 我们可以开具电子普通发票和增值税专用发票。专用发票需要提供公司税号。发票在确认收货后48小时内发送到您的邮箱。暂不提供纸质发票。
  reference: 可以，需要提供公司税号。
  key_points: [可以开增值税专用发票。, 需要提供公司税号。]
  answers:
    - [1, 1, 2, "可以的，我们支持开具增值税专用发票，麻烦您提供一下公司的税号。发票会在确认收货后48小时内发到您的邮箱。"]
    - [1, 1, 2, "能开专票，但要有公司税号。"]
    - [0, 0, 0, "抱歉，我们不能开具增值税专用发票。"]
    - [0, 0, 1, "可以开专用发票，不需要提供公司税号。"]
    - [0, 1, 2, "可以开增值税专用发票，需要提供公司税号。纸质发票会随包裹一起寄给您。"]
    - [1, 0, 0, "我们目前没有纸质发票。"]
- input: 手机进水了能保修吗？
  context:
    - 手机整机保修一年，电池和充电器保修六个月。进水、摔坏等人为损坏不在保修范围内，可以付费维修。维修一般需要5到7个工作日。
  reference: 不能，进水属于人为损坏，不在保修范围内，但可以付费维修。
  key_points: [进水不在保修范围内。, 可以付费维修。]
  answers:
    - [1, 1, 2, "非常抱歉，进水属于人为损坏，无法享受保修。不过您可以选择付费维修，通常需要5至7个工作日。"]
    - [1, 1, 1, "进水是不保修的。"]
    - [0, 0, 0, "可以的，进水在保修范围内，我们会免费为您维修。"]
    - [0, 0, 0, "我们会直接给您换一台新手机。"]
    - [0, 1, 2, "进水不在保修范围内，可以付费维修。维修一般需要2个工作日。"]
    - [1, 0, 0, "电池的保修期是6个月。"]
- input: 怎么修改收货地址？
  context:
    - 订单发货前，可以在“我的订单”页面点击“修改地址”。每个订单只能修改一次。发货后无法修改地址，需要联系快递公司转寄。
    - 积分每年12月31日清零。每100积分可以抵扣1元。
  reference: 发货前在“我的订单”页面点击“修改地址”即可。
  key_points: [在“我的订单”页面修改。, 必须在发货前修改。]
  answers:
    - [1, 1, 2, "您好！只要订单还没发货，进入“我的订单”，点一下“修改地址”就可以了。请注意每个订单只有一次修改机会。希望能帮到您！"]
    - [1, 1, 1, "请到我的订单页面点击修改地址。"]
    - [0, 0, 0, "收货地址一旦提交就不能修改。"]
    - [0, 0, 0, "请携带身份证到线下门店办理。"]
    - [0, 1, 2, "发货前在“我的订单”页面点击“修改地址”即可。每个订单可以修改三次。"]
    - [1, 0, 0, "100积分能抵1块钱。"]
- input: 会员一年多少钱，有什么权益？
  context:
    - 年度会员售价198元。会员购物享受九五折优惠，每月可领取两张免邮券。会员开通后不支持退款。生日当月可获得双倍积分。
  reference: 年费198元，购物享九五折，每月有两张免邮券。
  key_points: [年费是198元。, 购物享九五折。, 每月有两张免邮券。]
  answers:
    - [1, 1, 3, "感谢您的咨询！会员一年198元。开通后买东西可以打九五折，每个月还能领2张免邮券。"]
    - [1, 1, 2, "年度会员是198元，购物可以享受九五折。"]
    - [0, 0, 2, "年费298元，购物享九五折，每月有两张免邮券。"]
    - [0, 0, 2, "年费198元，购物享八折，每月有两张免邮券。"]
    - [0, 0, 0, "会员是免费的，注册即可开通。"]
    - [0, 1, 3, "年费198元，购物享九五折，每月有两张免邮券。不满意可以随时退款。"]
